// SPDX-License-Identifier: GPL-2.0
// strait-bench's results: reading, comparing and reporting them.
#include <random>
#include <set>

#include "bench/analysis/charts.hpp"
#include "bench/analysis/comparison.hpp"
#include "bench/analysis/csv.hpp"
#include "bench/analysis/diagnosis.hpp"
#include "bench/analysis/formats.hpp"
#include "bench/analysis/rows.hpp"
#include "unit/scratch.hpp"

namespace strait::bench {
namespace {

// Two paths, one of which is a quarter slower in each boot, as luck has it.
Results swapping_paths(std::mt19937 &random, unsigned boots, double level = 1e6) {
    std::normal_distribution<double> noise(1, 0.01);
    Results results;
    for (unsigned i = 0; i < boots; i++) {
        Boot &boot = results.boots.emplace_back();
        const bool swapped = random() % 2 == 0;
        for (int repeat = 0; repeat < 5; repeat++) {
            for (const bool second : {false, true}) {
                Run &run = boot.runs.emplace_back();
                run.name = second ? "net2" : "net1";
                run.iops = level * (second == swapped ? 0.75 : 1) * noise(random);
            }
        }
    }
    return results;
}

Change change_between(const Results &a, const Results &b) {
    Change doubt = Change::None;
    for (const Comparison &row :
         compare_cases(choose_cases(a), choose_cases(b), {&find_metric("iops")})) {
        if (row.change == Change::Unknown)
            doubt = row.change;
        else if (row.change != Change::None)
            return row.change;
    }
    return doubt;
}

TEST(Comparing, RarelyTakesSwapsForADifference) {
    std::mt19937 random(1);
    int alarms = 0;
    int noticed = 0;
    for (int trial = 0; trial < 400; trial++) {
        const Results a = swapping_paths(random, 6);
        const Change same = change_between(a, swapping_paths(random, 6));
        alarms += same == Change::Better || same == Change::Worse ? 1 : 0;
        noticed += change_between(a, swapping_paths(random, 6, 5e5)) == Change::Worse ? 1 : 0;
    }
    EXPECT_LE(alarms, 20);
    EXPECT_GE(noticed, 380);
}

TEST(Comparing, CannotTellFromOneBootASide) {
    std::mt19937 random(2);
    const Results a = swapping_paths(random, 1);
    EXPECT_EQ(change_between(a, swapping_paths(random, 1, 1e5)), Change::Unknown);
    EXPECT_TRUE(has(join(diagnose(choose_cases(swapping_paths(random, 12)))), "paths swap places"));
}

Results one_run(const std::string &name, const std::string &interrupt_cpu = "2") {
    Results results{name, "", {{}}};
    results.boots[0].label = name;
    results.boots[0].failures.push_back({name, name});
    Run &run = results.boots[0].runs.emplace_back();
    run.name = run.disk = name;
    run.iops = run.kib_per_second = 1000;
    Usage &usage = run.hosts["target"];
    usage.core_percent = {{"0", 5}, {"2", 99}};
    usage.threads = {{name, 2, 98}};
    usage.interrupts = {{name, interrupt_cpu, {{interrupt_cpu, 50000}}}};
    usage.profile = {{name + ";" + name, 3}};
    return results;
}

TEST(Diagnosis, SaysWhatTheDataShows) {
    const Results a = one_run("x");
    const Results b = one_run("x", "0");
    const std::string said = join(diagnose(choose_cases(a)));
    EXPECT_TRUE(has(said, "one thread at 98%"));
    EXPECT_TRUE(has(said, "all interrupts on CPU 2"));
    EXPECT_TRUE(
        has(join(diagnose_sides(choose_cases(a), choose_cases(b))), "IRQ placement differs"));
    EXPECT_EQ(diagnose_sides(choose_cases(a), choose_cases(a)), Words());
}

TEST(Diagnosis, HoldsARunAgainstItsOwnPortsCeiling) {
    Results results = one_run("x");
    results.boots[0].ceilings = {
        {"mlx4_0/1", {{"read_mib_per_second", 3000}, {"write_mib_per_second", 6000}}},
        {"mlx5_0/1", {{"read_mib_per_second", 12000}}}};
    const auto is_limit = [&](const char *port, const char *pattern) {
        bench::Run &run = results.boots[0].runs[0];
        run.port = port;
        run.factors["pattern"] = pattern;
        run.kib_per_second = 2900 * 1024;
        return has(join(diagnose(choose_cases(results))), "the link is the limit");
    };
    EXPECT_TRUE(is_limit("mlx4_0/1", "randread"));
    EXPECT_FALSE(is_limit("mlx4_0/1", "write"));
    EXPECT_FALSE(is_limit("mlx5_0/1", "randread"));
}

TEST(Reports, OpenWithTheVerdict) {
    const std::string page = format_html(parse_results(read_sample("74c830d/results.json"), "f"));
    std::size_t last = 0;
    for (const char *part : {"<h2>Verdict", "<h2>Ratios", "<h2>What was measured where", "<svg"}) {
        ASSERT_TRUE(has(page.substr(last), part));
        last = page.find(part, last);
    }
    EXPECT_EQ(page.find("<svg"), last);
}

TEST(Charts, GiveEachLineItsOwnColourAndItsWholeName) {
    std::vector<Track> tracks(40);
    for (std::size_t i = 0; i < tracks.size(); i++)
        tracks[i] = {std::string(5 * i, 'n') + "!", {{0, 1}, {1, 2}}};
    const std::string chart = line_chart("t", {"a", "b"}, tracks);
    std::set<std::string> colours;
    for (const std::string &line : split(chart, '\n'))
        if (const auto colour = between(line, R"(fill="none" stroke=")", "\""))
            colours.insert(*colour);
    EXPECT_EQ(colours.size(), tracks.size());
    for (const Track &track : tracks)
        EXPECT_TRUE(has(chart, ">" + track.name + "</text>"));
}

TEST(Charts, LeaveIdleTimeAndEmptyRowsOutOfAFlameGraph) {
    const std::string chart = flame_graph("t", {{"swapper;do_idle;intel_idle", 9000},
                                                {"swapper;do_idle;asm_common_interrupt;poll", 500},
                                                {"fio;submit", 499},
                                                {"fio;" + join(Words(40, "deep"), ";"), 1}});
    EXPECT_FALSE(has(chart, "idle"));
    EXPECT_TRUE(has(chart, "poll: 50.0%"));
    EXPECT_TRUE(has(chart, R"(height="92")"));
}

TEST(Reports, KeepNamesAsText) {
    const Results results = one_run("=1|\"><script>\x1b");
    for (const auto format : {format_html, format_svg, format_markdown}) {
        EXPECT_FALSE(has(format(results), "<script>"));
        EXPECT_FALSE(has(format(results), "\x1b"));
    }
    EXPECT_TRUE(has(format_html(results), "&#60;script&#62;"));
    EXPECT_TRUE(has(format_markdown(results), "=1\\|"));
    EXPECT_TRUE(has(format_csv(results), "\r\n\"'=1|\"\"><script>"));
    EXPECT_TRUE(has(format_rows(results), "\n_=1|_>"));
}

TEST(Rows, AreReadAsPeoplePasteThem) {
    const std::string plain = "4.4 (abc)\nsdb;iser-1;400;100;16\n\n4.5\nsdc;srp;800;200;17\n";
    const std::string wanted = format_rows(parse_rows(plain, "f"));
    EXPECT_TRUE(has(wanted, plain));
    for (const char *pasted : {"On Monday you wrote:\n> 4.4 (ABC)\n> SDB;iSER-1;400;100;16\n>\n>> "
                               "4.5\n> > sdc;SRP;800;200;17",
                               "4.4 (abc):\r\nsdb; iser-1; 400; 100; 16 <- slow; "
                               "why?\r\n4.5\r\nsdc;srp;800;200;17 (2nd try)\r\n"})
        EXPECT_EQ(format_rows(parse_rows(pasted, "f")), wanted);
    EXPECT_TRUE(has(error_of([] { parse_rows("4.4\nsdb;a;1,400;100;16", "f"); }), "f:2: '1,400'"));
    EXPECT_TRUE(has(error_of([] { parse_rows("4.4\nsdb;a;400;100", "f"); }), "f:2: a row needs"));
}

class ResultsFile : public WithFolder {};

TEST_F(ResultsFile, ComesBackWholeAndHasAVersion) {
    const Results results = one_run("x");
    save_results(results, folder / "r.json");
    EXPECT_EQ(format_html(load_results(folder / "r.json")), format_html(results));
    put("r.json", R"({"format": "strait-bench", "version": 2})");
    EXPECT_TRUE(has(error_of([&] { load_results(folder / "r.json"); }), "format version 2"));
}

} // namespace
} // namespace strait::bench
