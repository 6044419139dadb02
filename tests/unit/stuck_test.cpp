// SPDX-License-Identifier: GPL-2.0
// What status and doctor make of the LUNs that channels list as stuck.
#include <nlohmann/json.hpp>

#include "straitctl/doctor.hpp"
#include "unit/made_up_target.hpp"

namespace strait {
namespace {

// The target's LUNs 0 and 1 are the disks a and b. The first host sees b as its LUN 7.
class Stuck : public MadeUpTarget {
  protected:
    void SetUp() override {
        MadeUpTarget::SetUp();
        add_disk("a");
        add_disk("b");
        link(group + "lun/lun_0", lio + "core/iblock_0/a");
        link(group + "lun/lun_1", lio + "core/iblock_0/b");
        link(group + "acls/" + first + "/lun_0", group + "lun/lun_0");
        link(group + "acls/" + first + "/lun_7", group + "lun/lun_1");
        add_session(1, first);
    }

    void list(int session, int channel, const std::string &pairs) const {
        put(fmt::format("sys/kernel/strait/sessions/{}/channel{}/stuck_luns", session, channel),
            pairs);
    }

    [[nodiscard]] Words problems() const {
        Words texts;
        for (const Finding &finding : examine(context.machine, [] {}))
            if (finding.check == "stuck_lun")
                texts.push_back(finding.problem);
        return texts;
    }

    std::string first = "iqn.2026-01.a.b:first";
    std::string guest = "iqn.2026-01.a.b:guest";
};

TEST_F(Stuck, IsNothingWithAnEmptyListOrAnOlderModule) {
    list(1, 0, "");
    put("sys/kernel/strait/sessions/1/channel1/state", "open");
    EXPECT_EQ(problems(), Words());
    context.json = true;
    EXPECT_TRUE(has(status(), R"("stuck_luns":[])"));
}

TEST_F(Stuck, IsMergedOverASessionsChannels) {
    list(1, 0, "7:42 0:10");
    list(1, 1, "9:11 7:12 0:15");
    EXPECT_TRUE(has(status(),
                    "    LUN 7 (b) is stuck: its oldest command has been running for 42 s\n"
                    "    LUN 9 is stuck: its oldest command has been running for 11 s\n"));
    context.json = true;
    EXPECT_EQ(nlohmann::json::parse(status()).at("sessions").at(0).at("stuck_luns"),
              nlohmann::json::parse(R"([{"lun": 0, "disk": "a", "seconds": 15},
                  {"lun": 7, "disk": "b", "seconds": 42}, {"lun": 9, "disk": null, "seconds": 11}])"));
}

TEST_F(Stuck, IsOneFindingForADiskWhoeverWaits) {
    put(group + "attrib/generate_node_acls", "1");
    add_session(2, first);
    add_session(3, guest);
    list(1, 0, "7:12");
    list(2, 0, "7:42");
    list(3, 0, "1:30");
    EXPECT_EQ(problems(),
              Words{"the disk b (/dev/b) is stuck: its oldest command has been running for 42 s; "
                    "waiting: " +
                    first + " (LUN 7), " + guest + " (LUN 1)"});
    EXPECT_TRUE(has(examine(context.machine, [] {}).at(0).remedy, "the storage behind /dev/b"));
}

TEST_F(Stuck, BlamesNoDiskOnceTheAclHasGone) {
    add_session(2, guest);
    list(2, 0, "1:30");
    EXPECT_TRUE(has(join(problems()), "the disk behind LUN 1 of " + guest + " is stuck"));
}

TEST_F(Stuck, KeepsTheDoctorFromLookingAtTheDisks) {
    put("strait.toml", "version = 2");
    const auto has_read_the_file = [this] {
        return std::ranges::count(
                   examine(context.machine, [] {}, context.file), "bad_file", &Finding::check) != 0;
    };
    EXPECT_TRUE(has_read_the_file());
    list(1, 0, "0:10");
    EXPECT_FALSE(has_read_the_file());
}

TEST(Tuning, HasTheTimesForStuckLunsAndIdleChannels) {
    const std::string text = "version = 1\n\n[tuning]\nstuck_seconds = 3\n"
                             "idle_probe_seconds = 0\nidle_shrink_seconds = 5\n";
    EXPECT_EQ(format_config(parse_config(text, "f"), Secrets::Shown), text);
    EXPECT_EQ(error_of([] { parse_config("version = 1\ntuning.stuck_seconds = 0", "f"); }),
              "f:2: stuck_seconds must be a number from 1 to 3600, not 0");
}

} // namespace
} // namespace strait
