// SPDX-License-Identifier: GPL-2.0
// strait-bench's plans, and what it makes of them.
#include <set>

#include "bench/boot.hpp"
#include "bench/fio.hpp"
#include "bench/served.hpp"
#include "unit/scratch.hpp"

namespace strait::bench {
namespace {

const std::string kHosts = "version = 1\ntarget.host = 'a'\ninitiator.host = 'local'\n";

Plan plan_of(const std::string &rest) {
    return parse_plan(kHosts + rest, "plan.toml");
}

TEST(Plans, MultiplyOnlyFactorsThatMeanSomethingToATarget) {
    const Plan plan =
        plan_of("[matrix]\ntarget = ['Strait_SRP', 'ib_isert']\nchannels = [1, 4]\n"
                "preset = ['latency', 'balanced']\nblock_size = ['4K', 4096, '1 MiB']");
    EXPECT_EQ(plan.groups.size(), 5U);
    EXPECT_EQ(plan.cases(), 10U);
    EXPECT_EQ(case_name(plan.groups[0].setup, plan.groups[0].loads[1]),
              "strait-srp randread 1m depth=32 channels=1 preset=latency");
}

TEST(Plans, NameWhatIsWrongAndWhere) {
    const std::string srp = "[matrix]\ntarget = 'ib_srpt'\n";
    const Facts faults{
        {"", "matrix"},
        {"[matrix]\ntarget = 'scst'", "plan.toml:5"},
        {srp + "dept = 1", "dept"},
        {srp + "initiators = 2", "from 1 to 1"},
        {srp + "fio.filename = '/dev/sda'", "only the disk under test"},
        {srp + R"(fio.rate = "1\nrw=write")", "one word"},
        {srp + "parameter.'../x'.y = 1", "no name of letters"},
        {srp + "[[compare]]\na = 'target=ib_srpt'\nb = 'target=scst'", "no runs of target=scst"},
        {"existing.ib_srpt.serial = 'a'\n" + srp, "one word of its own"},
        {"existing.scst.serial = 'a1'\nmatrix = {target = 'scst', pattern = 'rw'}",
         "would destroy the data on the disk a1"},
        {srp + "depth = []", "empty list"},
        {srp + "depth = 0", "from 1 to 4096"},
        {srp + "block_size = 1000", "multiple of 512"},
        {srp + "backstore = 'ssd'", "one of null, ram"},
        {srp + "[run]\nseconds = 1\nios = 1", "either seconds or ios"},
        {srp + "[disk.x]\ndevice = '/dev/a,readonly=0'", "without a comma"},
        {srp + "backstore = 'x'\npattern = 'randrw'\n[disk.x]\ndevice = '/dev/sda'",
         "would destroy the data on /dev/sda"}};
    for (const auto &fault : faults)
        EXPECT_TRUE(has(error_of([&] { plan_of(fault.first); }), fault.second));
    EXPECT_TRUE(has(error_of([] { parse_plan("version = 2", "p"); }), "1 for this strait-bench"));
}

TEST(Plans, KeepTheirOwnDisksOfABuiltInName) {
    const Plan plan = plan_of("matrix.target = 'ib_srpt'\ndisk.volume.device = '/dev/vg/a'\n"
                              "disk.ramdisk.size = '16M'");
    EXPECT_EQ(plan.backstores.at("volume").kind, "device");
    EXPECT_FALSE(plan.backstores.at("volume").writable);
    EXPECT_EQ(plan.backstores.at("ramdisk").kind, "ramdisk");
    EXPECT_EQ(plan.backstores.at("ramdisk").size, 16 * kMiB);
}

TEST(Plans, KeepNamesFromSshAndItsShell) {
    const auto with_target = [](const std::string &keys) {
        return parse_plan("version = 1\ninitiator.host = 'local'\nmatrix.target = 'ib_srpt'\n"
                          "[target]\n" +
                              keys,
                          "plan.toml");
    };
    EXPECT_TRUE(has(error_of([&] { with_target("host = '-oProxyCommand=x'"); }), "host's name"));
    EXPECT_EQ(with_target("host = 'a'\nprogram = '/x; y'\nsudo = true").target.command.back(),
              "sudo -n -- '/x; y' agent");
}

TEST(Plans, InterleaveTheirRepeats) {
    const Plan plan = plan_of("matrix.target = ['ib_srpt', 'ib_isert', 'nvmet-rdma']");
    std::string order;
    for (const Step &step : schedule(plan, 0))
        order += std::to_string(step.group - plan.groups.data());
    EXPECT_EQ(order, "012120201");
}

TEST(Plans, ThatShipAreValid) {
    const fs::path plans = fs::path(__FILE__).parent_path() / "../../tools/bench/plans";
    const Words names = list_names(plans);
    ASSERT_FALSE(names.empty());
    for (const std::string &name : names)
        EXPECT_GT(parse_plan(read_file(plans / name), name).cases(), 0U);
}

TEST(Plans, TakeInitiatorsParametersAndFiosOptionsAsFactors) {
    const Plan plan =
        plan_of("[matrix]\ntarget = ['ib_srpt', 'ib_isert', 'local']\ninitiators = 1\n"
                "parameter.ib_srpt.srpt_srq_size = [512, 4095]\n"
                "initiator_parameter.ib-iser.always_register = false\nfio.rate_iops = 100");
    Words names;
    const Results outline = plan.outline();
    for (const bench::Run &run : outline.boots[0].runs)
        names.push_back(run.name.substr(run.name.find("fio.")));
    EXPECT_EQ(names,
              (Words{"fio.rate_iops=100 initiators=1 parameter.ib_srpt.srpt_srq_size=512",
                     "fio.rate_iops=100 initiators=1 parameter.ib_srpt.srpt_srq_size=4095",
                     "fio.rate_iops=100 initiator_parameter.ib_iser.always_register=0 initiators=1",
                     "fio.rate_iops=100"}));
}

TEST(Plans, NeedNoInitiatorForALocalBaseline) {
    const std::string hosts = "version = 1\ntarget.host = 'a'\n";
    EXPECT_EQ(parse_plan(hosts + "matrix.target = 'local'", "p").cases(), 1U);
    EXPECT_TRUE(has(error_of([&] { parse_plan(hosts + "matrix.target = 'ib_srpt'", "p"); }),
                    "needs an initiator"));
}

const std::vector<Worker> kWorkers{{"initiator", {"/dev/sdb", "/dev/sdc"}, 64 * kMiB},
                                   {"initiator2", {"/dev/sdd", "/dev/sde"}, 64 * kMiB}};

TEST(Fio, GetsDirectIoAndWarmsUpToASteadyState) {
    const Plan plan = plan_of("matrix.target = 'ib_srpt'\nrun.fio.cpus_allowed = '0-3'");
    EXPECT_TRUE(has(fio_job(plan, {}, Phase::WarmUp, kWorkers, 0), "steadystate="));
    const std::string job = fio_job(plan, {}, Phase::Measurement, kWorkers, 0);
    EXPECT_TRUE(has(job, "direct=1"));
    EXPECT_TRUE(has(job, "\ncpus_allowed=0-3\n"));
    EXPECT_FALSE(has(job, "steadystate"));
    EXPECT_TRUE(has(error_of([] { read_fio_report("fio: no"); }), "cannot read fio's report"));
}

TEST(Fio, GetsAPartOfTheDiskForEachSequentialJob) {
    const std::string job = fio_job(plan_of("matrix.target = 'ib_srpt'"), {"read", 4096, 32, 2},
                                    Phase::Measurement, kWorkers, 1);
    for (const auto &[disk, offset] : {std::pair("sdd", 32 * kMiB), std::pair("sde", 48 * kMiB)})
        EXPECT_TRUE(has(job, fmt::format("{0}\noffset={1}\noffset_increment={2}\nsize={2}\n", disk,
                                         offset, 8 * kMiB)));
}

TEST(Served, AllowsForSplitsProbesAndCountersThatWrap) {
    const auto objection = [](std::uint64_t block_size, const Figures &served) {
        bench::Run run;
        run.ios = 10000;
        run.served = served;
        return error_of([&] { check_served(run, {"read", block_size}, 1); });
    };
    EXPECT_EQ(objection(4096, {{"commands", 10060}, {"bytes", 39 * kMiB}}), "no error");
    EXPECT_EQ(objection(kMiB, {{"commands", 90000}, {"bytes", 1808 * kMiB}}), "no error");
    EXPECT_TRUE(
        has(objection(kMiB, {{"commands", 90000}, {"bytes", 20000 * kMiB}}), "left jobs out"));
    EXPECT_TRUE(has(objection(kMiB, {{"commands", 90000}, {"bytes", 5000 * kMiB}}), "cached"));
    EXPECT_TRUE(has(objection(4096, {{"packets", 20}}), "not come over RDMA"));
}

TEST(Plans, OfTheFirstReleaseOpenWhole) {
    const Results results = parse_results(read_sample("74c830d/results.json"), "f");
    const Results outline = parse_plan(results.plan, "p").outline();
    for (std::size_t i = 0; i < 2; i++) {
        EXPECT_EQ(outline.boots[0].runs.at(i).name, results.boots[0].runs.at(i).name);
        EXPECT_EQ(outline.boots[0].runs.at(i).factors, results.boots[0].runs.at(i).factors);
    }
}

} // namespace
} // namespace strait::bench
