// SPDX-License-Identifier: GPL-2.0
// What metrics and status make of the kernel's counters for each LUN.
#include <nlohmann/json.hpp>

#include "straitctl/lane.hpp"
#include "unit/made_up_target.hpp"

namespace strait {
namespace {

// The host sees the target's LUN 0 as its LUN 7, and has had a LUN 8.
class Counting : public MadeUpTarget {
  protected:
    void SetUp() override {
        MadeUpTarget::SetUp();
        add_disk("a\"b");
        link(group + "lun/lun_0", lio + "core/iblock_0/a\"b");
        link(group + "acls/iqn.2026-01.a.b:h/lun_7", group + "lun/lun_0");
        add_session(4, "iqn.2026-01.a.b:h");
        put("strait.toml", "version = 1\nhosts.pve1 = 'iqn.2026-01.a.b:h'");
        put("proc/driver/strait/4",
            "lun=7 waiting=1 running=2 read_bytes=8192 read_ns=30000 read_latencies=0,2,0,1 "
            "write_errors=1 write_latencies=1 later=5 express=1 refused_range=3\n"
            "lun=8 waiting=9");
    }
};

TEST_F(Counting, GivesPrometheusACumulativeHistogram) {
    const std::string text = printed_by([this] { run_metrics(context, ""); });
    const std::string lun =
        R"({session="4",initiator="iqn.2026-01.a.b:h",host="pve1",lun="7",disk="a\"b")";
    const std::string bucket =
        "strait_lun_latency_seconds_bucket" + lun + R"(,operation="read",le=)";
    for (const std::string &line :
         {bucket + R"("8.192e-06"} 0)", bucket + R"("3.2768e-05"} 2)", bucket + R"("+Inf"} 3)",
          "strait_lun_latency_seconds_sum" + lun + R"(,operation="read"} 3e-05)",
          "strait_lun_queue_depth" + lun + "} 3",
          "strait_lun_lane_refusals_total" + lun + R"(,reason="range"} 3)"})
        EXPECT_TRUE(has(text, "\n" + line + "\n"));
    EXPECT_FALSE(has(text, R"(lun="8")"));
}

TEST_F(Counting, SaysInWordsWhyALunIsOffTheLane) {
    EXPECT_TRUE(has(status(), "since the host asks for blocks beyond the end: a\"b\n  to put it "
                              "on: run 'straitctl rescan'"));
    put("proc/driver/strait/4",
        "lun=7 read_latencies=100 express=95 refused_range=5 refused_opcode=900");
    EXPECT_FALSE(has(status(), "Off the lane"));
}

TEST(LunCounts, GiveAnIntervalsOwnPercentile) {
    const LunCounts before =
        parse_lun_counts("lun=0 read_latencies=0,0,0,500 refused_alua=2").at(0);
    const LunCounts gain =
        parse_lun_counts("lun=0 read_latencies=98,0,0,500 write_latencies=0,1,1 refused_alua=2")
            .at(0)
            .since(before);
    EXPECT_EQ(gain.read.commands(), 98U);
    EXPECT_EQ(gain.latency_percentile(0.99), 16384e-9);
    EXPECT_TRUE(gain.refused.empty());
}

} // namespace
} // namespace strait
