// SPDX-License-Identifier: GPL-2.0
// Converting SCST's scst.conf.
#include "unit/imported.hpp"

namespace strait {
namespace {

Imported from_scst(const std::string &text) {
    Words left_out;
    const Config config = parse_scst_conf(text, "f", left_out);
    return {config, left_out};
}

// A semicolon stands for the end of a line.
Imported from_scst_lines(const std::string &text) {
    return from_scst(boost::replace_all_copy(text, ";", "\n"));
}

Imported scst_device(const std::string &keys, const std::string &handler = "vdisk_fileio") {
    return from_scst_lines("HANDLER " + handler + " { DEVICE vg1 { filename /a;" + keys + "} }");
}

// With the devices a and b. "@" stands for the start of an iSCSI name.
Imported scst_target(const std::string &keys, const std::string &rest = "") {
    return from_scst_lines(boost::replace_all_copy(
        "HANDLER vdisk_fileio {"
        "DEVICE a { filename /a; naa_id 6000000a000000000000000000000000 }"
        "DEVICE b { filename /b; naa_id 6000000b000000000000000000000000 } }"
        "TARGET_DRIVER iscsi { enabled 1; TARGET @t { enabled 1;" +
            keys + "} }" + rest,
        "@", "iqn.2026-01.org.example:"));
}

TEST(Scst, ConvertsTheSampleWhole) {
    const Imported result = from_scst(read_sample("import/scst.conf"));
    EXPECT_EQ(result.left_out, "");
    EXPECT_EQ(result.config.disks.at("first").wwn(), "naa.60a0b0c0123456789abcdef012345678");
    EXPECT_EQ(result.config.disks.at("second").serial, "abc123");
    EXPECT_TRUE(has(result.remarks, "from 'first-serial' to '0123456789abcdef012345678'"));
    for (const char *part :
         {"vendor = \"SCST_BIO\"\nproduct = \"first\"\nrevision = \"370\"", "allow = [\"cluster\"]",
          "allow = [{ initiator = \"fabric\", read_only = true }]", "relative_port_id = 12",
          "portals = [\"192.0.2.1:3260\"]"})
        EXPECT_TRUE(has(result.text, part));
}

TEST(Scst, ReadsFilesAsPeopleSaveThem) {
    const std::string sample = read_sample("import/scst.conf");
    Words variants = resaved(sample);
    for (const auto &[from, to] : {std::pair{" {", "\n{"},
                                   {" {\n", "{"},
                                   {"DEVICE", "Device"},
                                   {"filename ", "FILENAME \\\n  "},
                                   {"/dev/vdb", "\"/dev/vdb\""}})
        variants.push_back(boost::replace_all_copy(sample, from, to));
    for (const std::string &variant : variants) {
        EXPECT_EQ(guess_import_format(variant), ImportFormat::Scst);
        EXPECT_EQ(from_scst(variant).text + from_scst(variant).left_out, from_scst(sample).text);
    }
}

TEST(Scst, NamesTheLineOfASyntaxError) {
    for (const auto &[text, message] : std::map<std::string, std::string>{
             {"\nHANDLER x {", "f:2: the block of HANDLER has no closing brace"},
             {"\n\n}", "f:3: this closing brace"},
             {"{", "f:1: this opening brace"},
             {"IncomingUser \"a sesame", "f:1: a quote is not closed"},
             {"IncomingUser \"a ses#ame\"", "f:1: a # needs"},
             {"[HANDLER vdisk]", "SCST 1"},
             {"\xff\xfeH", "UTF-16"},
             {"a \xe9", "not UTF-8"},
             {"\xc2\xa0x 1", "no-break space"},
             {"setup_id 1\nsetup_id 2", "f:2: setup_id has another value already, at f:1"},
             {"a{a{a{a{a{a{a{a{a{", "nested 8 deep"},
             {std::string(5000, 'a'), "4096 bytes"},
             {std::string(5U << 20U, '\n'), "4 MiB"}})
        EXPECT_TRUE(has(error_of([&text = text] { from_scst(text); }), message));
}

// SCST gives a device called vg1 the serial number 509f7d73.
TEST(Scst, TellsOfAnIdentifierThatCannotBeKept) {
    const Imported result = scst_device("");
    EXPECT_EQ(result.config.disks.at("vg1").serial, "509f7d73");
    EXPECT_TRUE(has(result.left_out, "f:1: DEVICE vg1, whose identifier eui.3530396637643733 "
                                     "becomes naa.6001405509f7d7300000000000000000"));
    EXPECT_TRUE(has(scst_device("t10_dev_id ab").left_out, "eui.6162000000000000"));
    EXPECT_TRUE(has(scst_device("naa_id 0x5001122334455667").left_out, "naa.5001122334455667"));
}

TEST(Scst, GivesNoTwoDisksOneWwn) {
    for (const std::string second :
         {"usn 1", "usn 10", "naa_id 60014051000000000000000000000000"}) {
        const Imported result = from_scst_lines(
            "HANDLER vdisk_nullio { DEVICE a { usn 1 }; DEVICE b {" + second + "} }");
        EXPECT_NE(result.config.disks.at("a").wwn(), result.config.disks.at("b").wwn());
    }
}

TEST(Scst, KeepsHowADiskBehaves) {
    EXPECT_TRUE(has(scst_device("").text, "write_back = true"));
    EXPECT_FALSE(has(scst_device("write_through 1").text, "write_back"));
    EXPECT_TRUE(has(scst_device("nv_cache 1").remarks, "nv_cache"));
    EXPECT_TRUE(has(scst_device("thin_provisioned 1").text, "emulate_tpu = true"));
    EXPECT_TRUE(has(scst_device("blocksize 4096").text, "block_size = 4096"));
    for (const char *keys : {"blocksize 8192", "active 0"})
        EXPECT_TRUE(scst_device(keys).config.disks.empty()) << keys;
    EXPECT_EQ(
        scst_target("LUN 0 d; LUN 1 a", "HANDLER vdisk_nullio { DEVICE d { dummy 1 } }").left_out,
        "");
    EXPECT_TRUE(has(scst_device("", "dev_disk").left_out, "pscsi"));
}

TEST(Scst, GivesEachGroupItsOwnNumbers) {
    const Imported result = scst_target("GROUP x { LUN 0 a; INITIATOR @x }"
                                        "GROUP y { LUN 0 b { read_only 1 }; INITIATOR @y }");
    EXPECT_EQ(result.left_out, "");
    EXPECT_TRUE(has(result.text, "allow = [{ initiator = \"y\", lun = 0, read_only = true }]"));
    EXPECT_FALSE(result.is_open());
}

TEST(Scst, IsOpenOnlyWhereNobodyGains) {
    for (const char *keys : {"LUN 0 a", "GROUP g { LUN 0 a; INITIATOR * }",
                             "per_portal_acl 1; GROUP g { LUN 0 a; INITIATOR *\\#* }",
                             "LUN 0 a; GROUP banned { INITIATOR @x }"}) {
        EXPECT_TRUE(scst_target(keys).is_open()) << keys;
        EXPECT_EQ(scst_target(keys).left_out, "");
    }
    for (const char *keys :
         {"LUN 0 a; GROUP g { LUN 0 b; INITIATOR @x }", "LUN 0 a; GROUP banned { INITIATOR @x* }",
          "GROUP g { LUN 0 a; INITIATOR !@x }",
          "per_portal_acl 1; GROUP g { LUN 0 a; INITIATOR *\\#192.0.2.1 }"}) {
        EXPECT_FALSE(scst_target(keys).is_open()) << keys;
        EXPECT_NE(scst_target(keys).left_out, "");
    }
    EXPECT_EQ(scst_target("LUN 0 a; LUN 1 b { read_only 1 }").target().luns.size(), 1U);
    EXPECT_FALSE(has(scst_target("LUN 0 a { read_only 1 }").text, "demo_mode_write_protect"));
}

TEST(Scst, LetsNobodyInWhoseGroupIsInDoubt) {
    for (const std::string other : {"@x", "@*", "!@y"})
        EXPECT_TRUE(
            scst_target("GROUP g { LUN 0 a; INITIATOR @x }; GROUP h { INITIATOR " + other + "}")
                .target()
                .acls.empty());
    EXPECT_TRUE(scst_target("allowed_portal 192.0.2.*").target().portals.empty());
    EXPECT_TRUE(
        has(scst_target("", "TARGET_DRIVER ib_srpt { TARGET fe80::1:2:3:4 { LUN 0 a } }").left_out,
            "SRP has no open mode"));
}

TEST(Scst, KeepsChapAndTellsNoSecret) {
    const Imported result =
        scst_target("IncomingUser \"u sesame1\"; IncomingUser1 \"a sesame2\";"
                    "OutgoingUser \"v sesame3\"; Incoming \"w sesame4\"; sesame5;"
                    "GROUP g { LUN 0 a; INITIATOR @x }");
    EXPECT_EQ(result.target().acls.begin()->second.settings.at("chap_secret"), "sesame1");
    EXPECT_EQ(result.target().acls.begin()->second.settings.at("mutual_secret"), "sesame3");
    EXPECT_EQ(split(result.left_out, '\n').size(), 3U);
    EXPECT_FALSE(has(result.left_out + result.remarks, "sesame"));
    EXPECT_TRUE(has(scst_target("IncomingUser u; LUN 0 a").text, "authentication = true"));
}

TEST(Scst, MakesNoPathActive) {
    const auto with = [](const std::string &keys) {
        return scst_target("LUN 0 a", "DEVICE_GROUP d { DEVICE a; TARGET_GROUP g {" + keys +
                                          "; TARGET @t { rel_tgt_id 7 } } }");
    };
    const Imported result = with("group_id 3; state standby");
    EXPECT_EQ(result.left_out, "");
    for (const char *part :
         {"id = 3\nstate = \"standby\"", "alua_group = \"g\"", "relative_port_id = 7"})
        EXPECT_TRUE(has(result.text, part));
    EXPECT_TRUE(has(with("group_id 3; state offline").text, "state = \"unavailable\""));
    EXPECT_TRUE(with("state standby").target().luns.empty());
}

TEST(Scst, ListsAnUnknownKeyInAnyBlock) {
    const std::string sample = read_sample("import/scst.conf");
    std::size_t silent = 0;
    for (std::size_t at = sample.find('{'); at != std::string::npos; at = sample.find('{', at + 1))
        silent += from_scst(std::string(sample).insert(at + 1, "novel 1")).left_out.empty() ? 1 : 0;
    EXPECT_EQ(silent, 2U); // the copy manager's
    EXPECT_TRUE(has(scst_target("GROUP g { LUN 0 a }; GROUP g { LUN 0 b }").left_out, "replaces"));
}

} // namespace
} // namespace strait
