// SPDX-License-Identifier: GPL-2.0
// strait-bench's plans, and what it makes of them.
#include <set>

#include "bench/boot.hpp"
#include "bench/fio.hpp"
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
    const Facts faults{{"", "matrix"},
                       {"[matrix]\ntarget = 'scst'", "plan.toml:5"},
                       {srp + "dept = 1", "dept"},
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

TEST(Fio, GetsDirectIoAndWarmsUpToASteadyState) {
    const Plan plan = plan_of("matrix.target = 'ib_srpt'");
    EXPECT_TRUE(has(fio_job(plan, {}, Phase::WarmUp, {"sdb"}), "steadystate="));
    const std::string job = fio_job(plan, {}, Phase::Measurement, {"sdb"});
    EXPECT_TRUE(has(job, "direct=1"));
    EXPECT_FALSE(has(job, "steadystate"));
    EXPECT_TRUE(has(error_of([] { read_fio_report("fio: no"); }), "cannot read fio's report"));
}

} // namespace
} // namespace strait::bench
