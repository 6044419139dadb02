// SPDX-License-Identifier: GPL-2.0
// Heads, ALUA groups, hosts and groups of hosts in a configuration.
#include "straitctl/heads.hpp"
#include "unit/scratch.hpp"

namespace strait {
namespace {

constexpr const char *kBetaPort = "0002c90300b1b2c1";
constexpr const char *kBetaStore = "iqn.2026-01.org.example:store,2";

class Heads : public WithFolder {
  protected:
    Config on(const std::string &host) {
        put("proc/sys/kernel/hostname", host);
        Config config = parse_config(read_sample("heads.toml"), "f");
        narrow_to_own_head({folder}, config);
        return config;
    }
};

std::string error_in(const std::string &text) {
    return error_of([&] { parse_config("version = 1\n" + text, "f"); });
}

TEST_F(Heads, AreWrittenAsTheyWereRead) {
    EXPECT_EQ(format_config(parse_config(read_sample("heads.toml"), "f"), Secrets::Shown),
              read_sample("heads.toml"));
}

TEST_F(Heads, EachTakeTheirOwnTargetsAndShowOneDisk) {
    const Config alpha = on("alpha");
    const Config beta = on("Beta.example.org");
    EXPECT_EQ(alpha.service_guid, 0x0002c90300a1b2c0U);
    EXPECT_FALSE(alpha.targets.contains(kBetaPort));
    ASSERT_EQ(beta.targets.size(), 2U);
    EXPECT_EQ(beta.targets.at(kBetaStore).settings.at("relative_port_id"), "514");
    EXPECT_EQ(beta.targets.at(kBetaStore).lun_groups.at(0), "beta");
    EXPECT_EQ(beta.disks.at("vm").groups.at("beta").id, 2U);
    EXPECT_EQ(alpha.disks.at("vm").wwn(), "naa.60002c95c1e000000000000000000000");
    EXPECT_EQ(beta.disks.at("vm").wwn(), alpha.disks.at("vm").wwn());
    EXPECT_TRUE(has(error_of([&] { on("gamma"); }),
                    "called 'gamma', and the file's heads are alpha, beta"));
}

TEST_F(Heads, RefuseWhatWouldMakeThemDifferOrComeUpActive) {
    const std::string head = "[heads.a]\nid = 1\ntargets = 'iqn.2026-01.a.b'\n";
    const std::string disk = head + "[disks.d]\npath = '/d'\n";
    for (const auto &[text, cause] : std::map<std::string, std::string>{
             {disk, "needs a serial"},
             {disk + "serial = 's'\nalua.a = { id = 1, state = 'active' }", "can have no others"},
             {disk + "serial = 's'\nexports = { target = 'iqn.2026-01.a.c', lun = 0 }",
              "no head has iqn.2026-01.a.c"},
             {head + "[heads.b]\nid = 1\ntargets = []", "id 1 is there already"},
             {"[srp]\nservice_guid = '0002c90300a1b2c0'\n" + head, "of its own"}})
        EXPECT_TRUE(has(error_in(text), cause));
}

TEST(AluaGroups, AreOnStandbyAndImplicitUnlessTheFileSaysOtherwise) {
    const Config config = parse_config("version = 1\n[disks.d]\npath = '/d'\nalua.far.id = 2\n"
                                       "alua.near = { id = 1, state = 'Non-Optimized' }",
                                       "f");
    const auto &groups = config.disks.at("d").groups;
    EXPECT_EQ(implied_settings(groups.at("far")),
              (Settings{{"state", kStandby}, {"access_type", "1"}}));
    EXPECT_EQ(groups.at("near").settings.at("state"), kNonOptimized);
    EXPECT_TRUE(has(error_in("[disks.d]\npath = '/d'\nalua.a = { id = 1, state = 'on' }"),
                    R"("standby", "unavailable", "transitioning", not 'on')"));
    EXPECT_TRUE(has(error_in("[disks.d]\npath = '/d'\nexports = { target = 'iqn.2026-01.a.b', "
                             "lun = 0, alua_group = 'x' }"),
                    "one of the groups under [disks.d.alua]"));
}

TEST(NamedHosts, StandForTheirInitiatorsAndOverruleTheirGroup) {
    const Config config = parse_config(R"(version = 1
        hosts = { A = ["iqn.2026-01.a.a", "0002c90300d4e5f1"], b = "iqn.2026-01.a.b" }
        groups.all = ["a", "B"]
        [disks.d]
        path = "/d"
        exports = [{ target = "iqn.2026-01.a.t", lun = 0, allow = [{ initiator = "a", read_only = true }, "ALL"] },
                   { target = "0002c90300a1b2c1", lun = 0, allow = "all" }])",
                                       "f");
    const Target &iser = config.targets.at("iqn.2026-01.a.t");
    ASSERT_EQ(iser.acls.size(), 2U);
    EXPECT_TRUE(iser.acls.at("iqn.2026-01.a.a").mappings.at(0).read_only);
    EXPECT_FALSE(iser.acls.at("iqn.2026-01.a.b").mappings.at(0).read_only);
    const Target &srp = config.targets.at("0002c90300a1b2c1");
    EXPECT_EQ(srp.acls.size(), 2U);
    EXPECT_EQ(config.hosts.host_of("0x0002c90300a1b2c10002c90300d4e5f1", srp), "a");
}

TEST(NamedHosts, MustBeClear) {
    for (const auto &[text, cause] : std::map<std::string, std::string>{
             {"hosts.0002c90300d4e5f1 = []", "must not look like an initiator's"},
             {"hosts = { a = 'iqn.2026-01.a.a', b = 'IQN.2026-01.a.a' }", "belongs to the host a"},
             {"hosts.a = []\ngroups.A = []", "called a already"},
             {"groups.g = ['pve1']", "names under [hosts]"},
             {"[disks.d]\npath = '/d'\nexports = { target = 'iqn.2026-01.a.t', lun = 0, allow = "
              "'pve' }",
              "or a name under [hosts] or [groups], not 'pve'"}})
        EXPECT_TRUE(has(error_in(text), cause));
}

} // namespace
} // namespace strait
