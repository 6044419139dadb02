// SPDX-License-Identifier: GPL-2.0
// straitctl's files: reading, writing and editing them.
#include "straitctl/config_edit.hpp"

#include <gtest/gtest.h>

namespace strait {
namespace {

// A file of format version 1, which every later release must read the same.
constexpr const char *kVersion1 = R"(version = 1

[tuning]
preset = "latency"
cpus = "0-2,5"

[srp]
service_guid = "0x0002c90300a1b2c0"

[targets."iqn.2026-01.org.example:t,2"]
portals = ["192.0.2.1:3260", "[2001:db8::1]:3261"]
ImmediateData = false

[targets."iqn.2026-01.org.example:t,2".initiators."iqn.2026-01.org.example:i"]
chap_user = "me"
chap_secret = "a \"b\" \\ ü"

[disks."my disk"]
path = "/dev/vdb"
serial = "one"
block_size = 4096

[[disks."my disk".exports]]
target = "0xfe800000000000000002c90300a1b2c1"
lun = 0
allow = ["0x00000000000000000002c90300d4e5f1"]

[[disks."my disk".exports]]
target = "iqn.2026-01.org.example:t,2"
lun = 3
allow = [{ initiator = "iqn.2026-01.org.example:i", lun = 0, read_only = true }]
)";

std::string normalised(const std::string &text) {
    return format_config(parse_config(text, "f"), Secrets::Shown);
}

std::string complaint(const std::string &text) {
    try {
        parse_config("version = 1\n" + text, "f");
    } catch (const Error &error) {
        return error.what();
    }
    return "";
}

TEST(Names, AreTakenAsToolsPrintThem) {
    for (const char *text : {"0x0002C90300A1B2C1", "0002:c903:00a1:b2c1", "00:02:c9:03:00:a1:b2:c1",
                             "0002c90300a1b2c1", "fe80:0000:0000:0000:0002:c903:00a1:b2c1",
                             "FE80::2:c903:a1:b2c1", "IB.00000000000000000002c90300a1b2c1"})
        EXPECT_EQ(parse_initiator(Protocol::Srp, text), "0x00000000000000000002c90300a1b2c1")
            << text;
    EXPECT_EQ(parse_initiator(Protocol::Srp, "ib.fe800000000000000002c90300a1b2c1"),
              "0xfe800000000000000002c90300a1b2c1");
    for (const char *text :
         {"", "0x", "0x0002c90300a1b2c", "../0002c90300a1b", "-002c90300a1b2c1", "192.0.2.1"})
        EXPECT_FALSE(parse_initiator(Protocol::Srp, text)) << text;
    for (const char *text :
         {"iqn.2026-01.org.example:a/../b", "iqn.2026-01.org.example:a b", "iqn.", "eui.12"})
        EXPECT_FALSE(parse_initiator(Protocol::Iser, text)) << text;
}

TEST(Names, MayLackLeadingZeros) {
    for (const char *text :
         {"0x2c90300a1b2c1", "2:c903:a1:b2c1", "0:2:c9:3:0:a1:b2:c1", "fe80:0:0:0:2:c903:a1:b2c1"})
        EXPECT_EQ(parse_initiator(Protocol::Srp, text), "0x00000000000000000002c90300a1b2c1")
            << text;
}

TEST(Names, ThatMayBeGidsKeepTheirMeaningInAFile) {
    const Config config = parse_config("version = 1\n[targets.0002c90300a1b2c1.initiators."
                                       "'2001:db8::2:c903:d4:e5f1']",
                                       "f");
    EXPECT_TRUE(config.targets.begin()->second.acls.contains("0x20010db8000000000002c90300d4e5f1"));
    ASSERT_EQ(config.remarks.size(), 1U);
    EXPECT_TRUE(config.remarks[0].starts_with("f:2: '2001:db8::2:c903:d4:e5f1' is taken as"));
}

TEST(Names, OfEndpoints) {
    EXPECT_EQ(parse_endpoint("2001:DB8:0::1", 7).value_or(Endpoint()).name(), "[2001:db8::1]:7");
    EXPECT_EQ(parse_endpoint("[::0]:3260", 7).value_or(Endpoint()).name(), "[::]:3260");
    for (const char *text :
         {"10.1", "192.0.2.1:0", "192.0.2.1:65536", "host", "", "192.0.2.1/../x"})
        EXPECT_FALSE(parse_endpoint(text, 7)) << text;
}

TEST(Text, StaysText) {
    EXPECT_EQ(shell_word("a'; $(b)"), R"sh('a'\''; $(b)')sh");
    EXPECT_EQ(printable("\x1b[2J\n\xc2\x9b\xc3\xbc"), "\\x1b[2J\\x0a\\x9b\xc3\xbc");
}

TEST(Config, Version1MeansWhatItDid) {
    const Config config = parse_config(kVersion1, "f");
    EXPECT_EQ(config.tuning.at("busy_poll_us"), "1000");
    EXPECT_EQ(config.service_guid, 0x0002c90300a1b2c0U);
    EXPECT_EQ(config.targets.at("0002c90300a1b2c1").luns.at(0), "my disk");
    const Target &target = config.targets.at("iqn.2026-01.org.example:t,2");
    EXPECT_EQ(target.tag, 2U);
    EXPECT_EQ(target.settings.at("ImmediateData"), "No");
    EXPECT_EQ(target.acls.at("iqn.2026-01.org.example:i").mappings.at(0), (Mapping{3, true}));
    EXPECT_EQ(normalised(kVersion1), kVersion1);
}

TEST(Config, ReadsTheSameFromWindows) {
    EXPECT_EQ(normalised("\xef\xbb\xbf" + join(split(kVersion1, '\n'), "\r\n")), kVersion1);
}

TEST(Config, ErrorsSayWhereWhatAndWhatIsAccepted) {
    EXPECT_EQ(complaint("[tuning]\npool_mib = 1"),
              "f:3: pool_mib must be a number from 16 to 65536, not 1");
    EXPECT_EQ(complaint("[srp]\n\nport = 1"),
              "f:4: srp has no key 'port'; it takes service_guid, rdma_cm_port");
    for (const auto &[text, words] : std::map<std::string, std::string>{
             {"[tuning]\npreset = 'fast'", "\"throughput\", not 'fast'"},
             {"[disks.'../x']\npath = '/a'", "f:2: a disk's name"},
             {"[disks.a]\npath = '/a,readonly=0'", "without a comma"},
             {"[disks.a]\npath = \"/a\\u0000b\"", "an absolute path"},
             {"[disks.a]\ntype = 'ramdisk'\nsize = '1MB'", "f:4: size must be"},
             {"[disks.a]\npath = '/a'\nserial = 's'\n[disks.b]\npath = '/b'\nserial = 's'",
              "at f:4"},
             {"[targets.0002c90300a1b2c1]\n[targets.'0002:c903:00a1:b2c1']", "is there already"},
             {"[iser]\nchap_user = 'me'", "needs both"},
             {"[disks.a]\npath = '/a'\nexports = { target = '0002c90300a1b2c1', lun = 70000 }",
              "0 to 65534, not 70000"},
             {"a" + join(Words(20000, ".a"), "") + " = 1", "f:2: the line is too long"}})
        EXPECT_NE(complaint(text).find(words), std::string::npos) << complaint(text);
    EXPECT_THROW(parse_config("version = 2", "f"), Error);
    EXPECT_THROW(parse_config("", "f"), Error);
}

TEST(Config, SecretsStayOutOfErrorsAndOutput) {
    for (const char *line : {"chap_secret = 987654321", "chap_secret = 987654321x",
                             "chap_secret = 'NULL987654321'", "secret = '987654321'"}) {
        const std::string message = complaint(std::string("[iser]\n") + line);
        EXPECT_TRUE(message.starts_with("f:3:") && message.find("987") == std::string::npos)
            << message;
    }
    EXPECT_EQ(format_config(parse_config(kVersion1, "f"), Secrets::Hidden).find("ü"),
              std::string::npos);
}

TEST(Config, KeepsATargetsDemandForChapWhenAllHaveIt) {
    const std::string text = "version = 1\n[targets.'iqn.2026-01.a.b']\nauthentication = true\n"
                             "initiators.'iqn.2026-01.a.c' = { chap_user = 'a', chap_secret = 'b', "
                             "authentication = -1 }";
    EXPECT_NE(normalised(text).find("authentication = true"), std::string::npos);
}

TEST(Config, EditingKeepsWhatElseIsThere) {
    const std::string kept = "# top\nversion = 1\n\n# b\n[disks.b]\npath = '/b' # why\n";
    EXPECT_EQ(
        without_tables(
            kept + "\n[disks.a]\npath = '/a'\n[[disks.a.exports]]\ntarget = "
                   "'0002c90300a1b2c1'\nlun = 0\n"
                   "allow = [\n'0002c90300a1b2c2',\n]\n\n[targets.'0002:C903:00a1:b2c1']\nuse_srq "
                   "= true\n",
            {{"disks", "a"}, {"targets", "0xfe800000000000000002c90300a1b2c1"}}),
        kept);
}

} // namespace
} // namespace strait
