// SPDX-License-Identifier: GPL-2.0
// Converting tgt's targets.conf.
#include "unit/imported.hpp"

namespace strait {
namespace {

Imported from_tgt(
    const std::string &text,
    const Includes &includes = [](const auto &, const auto &) { return IncludedFiles(); }) {
    Words left_out;
    const Config config = parse_targets_conf(text, "f", left_out, includes);
    return {config, left_out};
}

// A semicolon stands for the end of a line, and "@" for the start of an iSCSI name.
std::string tgt_block(const std::string &name, const std::string &keys) {
    return boost::replace_all_copy(
        boost::replace_all_copy(fmt::format("<target @{}>;{};</target>;", name, keys), ";", "\n"),
        "@", "iqn.2026-01.org.example:");
}

Imported tgt_target(const std::string &keys) {
    return from_tgt(tgt_block("t", keys));
}

TEST(Tgt, ConvertsTheSampleWhole) {
    const Imported result = from_tgt(read_sample("import/targets.conf"));
    EXPECT_EQ(result.left_out, "");
    EXPECT_EQ(result.target().luns, (std::map<unsigned, std::string>{{1, "vdb"}, {5, "vdd"}}));
    EXPECT_EQ(result.config.disks.at("vdb").wwn(), "naa.60000000000000000e00000000010001");
    EXPECT_EQ(result.config.disks.at("vdd").serial, "abc123");
    EXPECT_TRUE(has(result.remarks, "from 'beaf11' to '0000000000e00000000010001'"));
    EXPECT_TRUE(
        has(result.text, "vendor = \"IET\"\nproduct = \"VIRTUAL-DISK\"\nrevision = \"0001\""));
    EXPECT_EQ(result.target().acls.size(), 2U);
    EXPECT_FALSE(result.is_open());
}

TEST(Tgt, ReadsFilesAsPeopleSaveThem) {
    const std::string sample = read_sample("import/targets.conf");
    Words variants = resaved(sample);
    for (const auto &[from, to] : {std::pair{"backing-store", "Backing-Store"},
                                   {"lun 5", "LUN = \"5\" /* five */"},
                                   {"alice ", "alice \\\n   "},
                                   {"open-sesame-12", "'open-sesame-12'"},
                                   {"/dev/vdb", "\"/dev/vdb\""},
                                   {"</target>", "/*\nstate offline\n*/\n</target>"}})
        variants.push_back(boost::replace_all_copy(sample, from, to));
    for (const std::string &variant : variants) {
        EXPECT_EQ(guess_import_format(variant), ImportFormat::Tgt);
        EXPECT_EQ(from_tgt(variant).text + from_tgt(variant).left_out, from_tgt(sample).text);
    }
    EXPECT_EQ(guess_import_format("\n {\"targets\": []}"), ImportFormat::Targetcli);
    EXPECT_EQ(guess_import_format("# HANDLER x\nversion = 1"), std::nullopt);
}

TEST(Tgt, NamesTheLineOfASyntaxError) {
    for (const auto &[text, message] : std::map<std::string, std::string>{
             {"\n<target x>", "f:2: <target> is never closed"},
             {"\n\n</target>", "f:3: this closes"},
             {"<target x> lun 1", "f:1: a tag must"},
             {"\n/* a\nb", "f:2: this comment"},
             {"a <<END", "f:1: here-documents"},
             {"include /x", "f:1: there is no file /x"},
             {tgt_block("t", "controller_tid x"), "f:2: a target's ID"}})
        EXPECT_TRUE(has(error_of([&text = text] { from_tgt(text); }), message));
}

TEST(Tgt, NumbersTargetsAndStoresInTheOrderOfTheirNames) {
    const Imported result = from_tgt(
        tgt_block("c", "backing-store /z") + tgt_block("b", "controller_tid 16;backing-store /y") +
        tgt_block("a",
                  "backing-store /x2;backing-store /x10;<direct-store /x3>;lun 1;</direct-store>"));
    EXPECT_EQ(result.target().luns,
              (std::map<unsigned, std::string>{{1, "x3"}, {2, "x10"}, {3, "x2"}}));
    EXPECT_TRUE(result.config.disks.at("x2").wwn().ends_with("e00000000010003"));
    EXPECT_TRUE(result.config.disks.at("z").wwn().ends_with("e00000000110001"));
    EXPECT_TRUE(has(result.left_out, "vendor, product, revision tgt took from the device"));
}

TEST(Tgt, KeepsHowADiskBehaves) {
    EXPECT_TRUE(has(tgt_target("backing-store /a").text, "write_back = true"));
    EXPECT_FALSE(has(tgt_target("backing-store /a;write-cache off").text, "write_back"));
    EXPECT_TRUE(has(tgt_target("backing-store /a;params thin_provisioning=1").text, "emulate_tpu"));
    const Imported spaced = tgt_target("backing-store /a;params thin_provisioning=1 readonly=1");
    EXPECT_TRUE(has(spaced.text, "emulate_tpu"));
    EXPECT_TRUE(has(spaced.left_out, "comma"));
    EXPECT_TRUE(has(tgt_target("backing-store /dev/sg1;bs-type sg;device-type pt").text, "pscsi"));
    EXPECT_TRUE(has(tgt_target("backing-store /a;block-size 4096").left_out, "f:3: block-size"));
    for (const std::string key : {"device-type cd", "bs-type rbd", "online 0", "lun 0"})
        EXPECT_TRUE(tgt_target("backing-store /a;" + key).config.disks.empty()) << key;
}

TEST(Tgt, SharesADiskOnlyWhereItWasOne) {
    const std::string store = "backing-store /a;scsi_id 1";
    EXPECT_EQ(from_tgt(tgt_block("a", store) + tgt_block("b", store)).left_out, "");
    EXPECT_TRUE(has(from_tgt(tgt_block("a", store) + tgt_block("b", store + "2")).left_out,
                    "whose path another disk has"));
    EXPECT_TRUE(has(tgt_target(store + ";backing-store /b").left_out, "another disk has it"));
}

TEST(Tgt, IsOpenOnlyWhereItWas) {
    EXPECT_TRUE(tgt_target("backing-store /a").is_open());
    EXPECT_TRUE(tgt_target("backing-store /a;initiator-address ALL").is_open());
    for (const std::string key : {"initiator-address 192.0.2.0/24", "initiator-name nobody"}) {
        EXPECT_FALSE(tgt_target("backing-store /a;" + key).is_open());
        EXPECT_TRUE(has(tgt_target("backing-store /a;" + key).left_out, "f:3: " + key));
    }
    for (const std::string keys : {"iSNS On\niSNSAccessControl On\n", "incominguser a b\n"})
        EXPECT_FALSE(from_tgt(keys + tgt_block("t", "")).target().enabled);
    EXPECT_FALSE(
        tgt_target("<backing-store /a>;initiator-name @x;</backing-store>").target().enabled);
}

TEST(Tgt, KeepsChapAndTellsNoSecret) {
    const Imported result =
        from_tgt(tgt_block("b", "incominguser u sesame2;incomminguser v sesame3") +
                 tgt_block("a", "incominguser u sesame1;outgoinguser sesame4"));
    for (const auto &[key, target] : result.config.targets)
        EXPECT_EQ(target.settings.at("chap_secret"), "sesame1");
    EXPECT_EQ(split(result.left_out, '\n').size(), 2U);
    EXPECT_FALSE(has(result.left_out + result.remarks, "sesame"));
    for (const std::string account : {"u", "u PLEASE_CORRECT_THE_PASSWORD"}) {
        EXPECT_TRUE(has(tgt_target("incominguser " + account).text, "authentication = true"));
        EXPECT_FALSE(has(tgt_target("incominguser " + account).text, "chap_"));
    }
}

TEST(Tgt, IncludesEachFileOnceAndWithinLimits) {
    const Imported result = from_tgt(
        "include /d/*.conf\n" + tgt_block("t", "backing-store /b"), [](const auto &, const auto &) {
            return IncludedFiles{
                {"g", "include /d/*.conf\n" + tgt_block("t", "backing-store /a;novel 1")}};
        });
    EXPECT_EQ(result.target().luns.size(), 2U);
    EXPECT_TRUE(result.left_out.starts_with("g:4: novel,")) << result.left_out;
    const Includes deeper = [](const auto &, const std::string &from) {
        return IncludedFiles{{from + "f", "include x"}};
    };
    EXPECT_TRUE(has(error_of([&] { from_tgt("include x", deeper); }), "nested 8 deep"));
    const Includes many = [](const auto &, const auto &) { return IncludedFiles(5000); };
    EXPECT_TRUE(has(error_of([&] { from_tgt("include x", many); }), "4096 files"));
}

} // namespace
} // namespace strait
