// SPDX-License-Identifier: GPL-2.0
// strait-bench's run and bisect from end to end, on hosts that are made up.
#include <nlohmann/json.hpp>

#include "bench/analysis/diagnosis.hpp"
#include "bench/bisect/bisect.hpp"
#include "bench/run.hpp"
#include "unit/scratch.hpp"

namespace strait::bench {
namespace {

class MadeUpHosts : public WithFolder {
  protected:
    void SetUp() override {
        WithFolder::SetUp();
        for (const char *file : {"boot", "served", "target"})
            put(file, "0");
        put("kernel", "6.1.0");
        put("speed", "");
        options.plan = folder / "plan.toml";
        options.output = folder / "results.json";
        write_plan("");
    }

    // The reboot loads a candidate, unless `commands` says otherwise.
    void
    write_plan(const std::string &run, const std::string &commands = "",
               const std::string &loader = "echo ${STRAIT_BENCH_CANDIDATE:-6.1}.0 >kernel") const {
        put("plan.toml",
            fmt::format(
                "version = 1\ntarget.command = ['{0}', '{1}']\ninitiator.command = ['{0}', '{1}']\n"
                "matrix.target = ['ib_srpt', 'strait-srp']\n"
                "[run]\nrepeats = 1\nwarm_up_seconds = 0\n{2}\n"
                "[commands]\nreboot = 'cd {1}; echo $(($(cat boot) + 1)) >boot; {4}'\n{3}",
                (fs::path(__FILE__).parent_path() / "made-up-agent").string(), folder.string(), run,
                commands, loader));
    }

    std::string run(int status = 0) {
        return printed_by([&] { EXPECT_EQ(run_plan(options), status); });
    }

    [[nodiscard]] Results results() const { return load_results(options.output); }

    [[nodiscard]] Json bisect(const std::string &kernels, unsigned most_boots = 24) const {
        BisectOptions chosen;
        chosen.plan = options.plan;
        chosen.kernels = split(kernels, ',');
        chosen.folder = folder / "bisection";
        chosen.most_boots = most_boots;
        chosen.json = true;
        return Json::parse(printed_by([&] { run_bisect(chosen); }));
    }

    RunOptions options;
};

TEST_F(MadeUpHosts, AreBootedUntilTheAnswerIsClear) {
    put("speed", "[ $target = ib_srpt ] || iops=120000");
    write_plan("boots = 2\nmost_boots = 20");
    EXPECT_TRUE(has(run(), "strait-srp is better than ib_srpt"));
    EXPECT_EQ(results().boots.size(), 6U);
}

TEST_F(MadeUpHosts, AreBootedNoMoreThanTheBudget) {
    put("speed", "[ $target = ib_srpt ] || iops=$((80000 + boot % 2 * 50000))");
    write_plan("boots = 2\nmost_boots = 4");
    EXPECT_TRUE(has(run(), "Cannot tell strait-srp from ib_srpt"));
    EXPECT_EQ(results().boots.size(), 4U);
}

TEST_F(MadeUpHosts, AreHeldAgainstEarlierResults) {
    options.boots = 5;
    run();
    put("speed", "iops=50000");
    options.against = std::exchange(options.output, folder / "later.json");
    options.boots = 1;
    options.most_boots = 9;
    EXPECT_TRUE(has(run(), "is worse than"));
    EXPECT_LT(results().boots.size(), 5U);

    // More boots than the earlier results have would settle nothing.
    put("speed", "iops=$((80000 + boot % 2 * 50000))");
    options.output = folder / "noisy.json";
    EXPECT_TRUE(has(run(), "Cannot tell"));
    EXPECT_EQ(results().boots.size(), 5U);
}

TEST_F(MadeUpHosts, HaveFailuresRetriedInTheirBootOrInANewOne) {
    put("speed", "[ $target = ib_srpt ] || [ $boot = 2 ] || error=broken");
    write_plan("boots = 3");
    EXPECT_TRUE(run(1).starts_with("Failed: 2 of 3 runs of randread 4k depth=32 on strait-srp"));

    put("speed", "");
    options.resume = true;
    EXPECT_FALSE(has(run(), "Failed"));
    const Results mended = results();
    ASSERT_EQ(mended.boots.size(), 4U);
    EXPECT_EQ(mended.boots[2].runs.size(), 2U);
    EXPECT_TRUE(mended.boots[3].retry);
    EXPECT_EQ(mended.boots[3].runs.at(0).factors.at("target"), "strait-srp");
    EXPECT_EQ(mended.boots[3].runs.size(), 1U);
}

TEST_F(MadeUpHosts, AreNotBootedOverAndOverForACaseThatAlwaysFails) {
    put("speed", "[ $target = ib_srpt ] || error=broken");
    write_plan("boots = 3");
    run(1);
    options.resume = true;
    EXPECT_TRUE(has(run(1), "3 have failed"));
    EXPECT_EQ(results().boots.size(), 3U);
}

TEST_F(MadeUpHosts, HaveAFigureRefusedThatTheTargetContradicts) {
    put("speed", "[ $target = ib_srpt ] && counted=200 || counted=40");
    run(1);
    const Boot boot = results().boots.at(0);
    EXPECT_TRUE(boot.runs.empty());
    EXPECT_TRUE(
        has(boot.failures.at(0).error, "100000 I/Os of 4k, and the target has counted 200000"));
    EXPECT_TRUE(has(boot.failures.at(1).error, "40000 commands: they were merged"));
}

TEST_F(MadeUpHosts, KeepTheirRunsWhenPerfFailsAndShowFiosThreads) {
    write_plan("profile = true", "before = 'echo $STRAIT_BENCH_TARGET $STRAIT_BENCH_DEPTH >>" +
                                     (folder / "before").string() + "'");
    run();
    const Results kept = results();
    EXPECT_EQ(kept.boots.at(0).runs.size(), 2U);
    const std::string said = join(diagnose(choose_cases(kept)));
    EXPECT_TRUE(has(said, "no profile: on the target: perf is not installed"));
    EXPECT_TRUE(has(said, "one thread at 95% on the initiator: fio on sdb"));
    EXPECT_EQ(read_file(folder / "before"), "ib_srpt 32\nstrait-srp 32\n");
}

TEST_F(MadeUpHosts, HaveOppositeChangesBisectedApart) {
    put("speed", "case $target:$kernel in ib_srpt:6.[3-5].0) iops=73000 ;; strait*:6.5.0) "
                 "iops=136986 ;; esac");
    const Json found = bisect("6.1,6.2,6.3,6.4,6.5");
    EXPECT_EQ(found["verdict"], "changed");
    ASSERT_EQ(found["findings"].size(), 2U);
    EXPECT_EQ(found["findings"][0]["cases"].dump(), R"(["ib_srpt randread 4k depth=32"])");
    EXPECT_EQ(found["findings"][0]["suspects"].dump(), R"(["6.3"])");
    EXPECT_EQ(found["findings"][1]["suspects"].dump(), R"(["6.5"])");
    EXPECT_EQ(found["suspects"].dump(), R"(["6.3"])");
}

TEST_F(MadeUpHosts, HaveEndsThatAgreeToldFromEndsInDoubt) {
    EXPECT_EQ(bisect("6.1,6.2")["verdict"], "no difference");
    fs::remove_all(folder / "bisection");
    put("speed", "iops=$((80000 + boot % 2 * 50000))");
    EXPECT_EQ(bisect("6.1,6.2", 4)["verdict"], "cannot tell");
}

TEST_F(MadeUpHosts, AreCaughtWithABootLoaderThatIgnoresTheCandidate) {
    const auto error = [&](const char *kernels) {
        fs::remove_all(folder / "bisection");
        return error_of([&] { static_cast<void>(bisect(kernels)); });
    };
    write_plan("", "", "true");
    EXPECT_TRUE(has(error("6.1,6.12"), "the target has booted 6.1.0, and not 6.12"));
    EXPECT_TRUE(has(error("old,new"), "old and new have run the very same kernel and modules"));
    EXPECT_EQ(labels_of(load_results(folder / "bisection/results.json")), Words{"perhaps not old"});
    write_plan("", "identify = 'test $STRAIT_BENCH_CANDIDATE = old'", "true");
    EXPECT_TRUE(has(error("old,new"), "new has not booted"));
}

TEST_F(MadeUpHosts, AreNotBootedAgainForABisectionOfTheFirstRelease) {
    const fs::path unit = fs::path(__FILE__).parent_path();
    options.plan = unit / "../samples/74c830d/plan.toml";
    fs::copy(unit / "../samples/74c830d/bisection", folder / "bisection");
    fs::create_directory_symlink(unit, folder / "unit");
    fs::current_path(folder);

    const Json found = bisect("6.1,6.2,6.3,6.4,6.5");
    EXPECT_EQ(found["suspects"].dump(), R"(["6.3","6.4"])");
    EXPECT_EQ(found["boots"], 14);
    EXPECT_TRUE(has(found["skipped"].at("6.3"), "the build command has failed"));
    EXPECT_EQ(read_value("boot"), "0");
    EXPECT_FALSE(present("bisection/logs")) << "6.3 has been tried again";
    EXPECT_TRUE(has(error_of([&] { static_cast<void>(bisect("6.1,6.5")); }), "another plan"));
}

} // namespace
} // namespace strait::bench
