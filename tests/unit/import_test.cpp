// SPDX-License-Identifier: GPL-2.0
// targetcli's saveconfig.json: converting it, and changing the objects in it.
#include <nlohmann/json.hpp>

#include "straitctl/importers.hpp"
#include "straitctl/saved_copy.hpp"
#include "unit/scratch.hpp"

namespace strait {
namespace {

using Saved = nlohmann::json;

// All that import would show of it.
std::string outcome(const std::string &text) try {
    Words left_out;
    const Config config = parse_saveconfig(text, "f", left_out);
    const std::string converted = format_config(config, Secrets::Shown);
    EXPECT_NO_THROW(parse_config(converted, "converted")) << converted;
    return converted + join(left_out, "\n") + join(config.remarks);
} catch (const Error &error) {
    return error.what();
}

Words left_out_of(const std::string &text) {
    Words left_out;
    parse_saveconfig(text, "f", left_out);
    return left_out;
}

// As targetcli has saved it on Linux 6.12.
Saved real_file() {
    return Saved::parse(read_sample("import/saveconfig.json"));
}

TEST(Import, ConvertsWhatItCanAndListsTheRest) {
    Words left_out;
    const Config config = parse_saveconfig(R"({"storage_objects": [
        {"name": "a", "plugin": "block", "dev": "/dev/a", "wwn": "w", "attributes": {"emulate_tpu": 1, "pi_prot_format": 0},
         "alua_tpgs": [{"name": "standby"}]},
        {"name": "b", "plugin": "tape"}],
      "targets": [{"fabric": "loopback", "wwn": "naa.5001405000000000", "tpgs": [{"tag": 1}]},
        {"fabric": "iscsi", "wwn": "iqn.2026-01.org.example:t", "tpgs": [{"tag": 1,
          "portals": [{"ip_address": "[::0]", "port": 3260, "iser": true}],
          "luns": [{"index": 4, "storage_object": "/backstores/block/a"}],
          "node_acls": [{"node_wwn": "iqn.2026-01.org.example:i",
                         "mapped_luns": [{"index": 0, "tpg_lun": 4, "write_protect": true}]}]}]}]})",
                                           "f", left_out);
    EXPECT_EQ(format_config(config, Secrets::Shown), R"(version = 1

[targets."iqn.2026-01.org.example:t"]
portals = ["[::]:3260"]
authentication = true

[disks.a]
path = "/dev/a"
serial = "w"
emulate_tpu = true

[[disks.a.exports]]
target = "iqn.2026-01.org.example:t"
lun = 4
allow = [{ initiator = "iqn.2026-01.org.example:i", lun = 0, read_only = true }]
)");
    EXPECT_EQ(left_out.size(), 3U);
    for (const char *text : {"", "[]", R"({"storage_objects": [{"name": 1}], "targets": []})"})
        EXPECT_THROW(parse_saveconfig(text, "f", left_out), Error) << text;
}

TEST(Import, ListsWhatNoFileCanSay) {
    EXPECT_EQ(left_out_of(read_sample("import/silently-dropped.json")),
              (Words{"exclusive = 0 of /backstores/block/d0",
                     "AuthMethod = CHAP of /iscsi/iqn.2026-01.org.example:target/tpg1",
                     "offload = 1 of the portal 0.0.0.0:3260 of iqn.2026-01.org.example:target",
                     "cmd_completion_affinity = 3 of /iscsi/iqn.2026-01.org.example:target",
                     "cpus_allowed_list = 2-3 of /iscsi"}));
    EXPECT_EQ(left_out_of(real_file().dump()), Words());
}

TEST(Import, KeepsALunOutWhoseAluaGroupIsLost) {
    const std::string text =
        outcome(R"({"storage_objects": [{"name": "a", "plugin": "block", "dev": "/dev/a",
        "alua_tpgs": [{"name": "far", "tg_pt_gp_id": 2, "alua_access_state": 4},
                      {"name": "near", "tg_pt_gp_id": 1, "alua_access_state": 2, "preferred": 1}]}],
      "targets": [{"fabric": "iscsi", "wwn": "iqn.2026-01.org.example:t", "tpgs": [{"luns": [
        {"index": 0, "storage_object": "/backstores/block/a", "alua_tg_pt_gp_name": "near"},
        {"index": 1, "storage_object": "/backstores/block/a", "alua_tg_pt_gp_name": "far"}]}]}]})");
    EXPECT_TRUE(has(text, "[disks.a.alua.near]\nid = 1\nstate = \"standby\"\naccess_type = "
                          "\"both\"\npreferred = true\n"));
    EXPECT_TRUE(has(text, "lun = 0\nalua_group = \"near\""));
    EXPECT_TRUE(has(text, "LUN 1 of iqn.2026-01.org.example:t, which needs the ALUA group far"));
    EXPECT_FALSE(has(text, "lun = 1"));
}

TEST(Import, ListsAnUnknownKeyWhereverItIs) {
    std::set<Saved::json_pointer> objects;
    const Saved flat = real_file().flatten();
    for (const auto &leaf : flat.items())
        objects.insert(Saved::json_pointer(leaf.key()).parent_pointer());
    ASSERT_GT(objects.size(), 30U);
    for (const Saved::json_pointer &object : objects) {
        Saved file = real_file();
        file[object]["new_password"] = "sesame";
        const Words left_out = left_out_of(file.dump());
        ASSERT_EQ(left_out.size(), 1U) << object.to_string();
        EXPECT_TRUE(left_out[0].starts_with("new_password = (hidden) of ")) << left_out[0];
    }
}

// Each value is changed in turn, which must show unless it is known to be derived.
TEST(Import, DropsNoValueInSilence) {
    const std::set<std::string> derived{"alias",
                                        "alua_access_status",
                                        "default_erl",
                                        "emulate_dpo",
                                        "emulate_fua_read",
                                        "emulate_fua_write",
                                        "emulate_rest_reord",
                                        "pi_prot_format",
                                        "IFMarker",
                                        "IFMarkInt",
                                        "OFMarker",
                                        "OFMarkInt",
                                        "max_unmap_block_desc_count",
                                        "max_unmap_lba_count",
                                        "max_write_same_len",
                                        "optimal_sectors",
                                        "queue_depth",
                                        "unmap_granularity",
                                        "unmap_granularity_alignment",
                                        "write_back"};
    const Saved original = real_file();
    const std::string before = outcome(original.dump());
    std::set<std::string> silent;
    const Saved flat = original.flatten();
    for (const auto &leaf : flat.items()) {
        if (leaf.value().is_null())
            continue;
        Saved file = original;
        Saved &value = file[Saved::json_pointer(leaf.key())];
        if (value.is_boolean())
            value = !value.get<bool>();
        else if (value.is_number())
            value = value == 0 ? 1 : 0;
        else
            value = value.get<std::string>() + "1";
        if (outcome(file.dump()) == before)
            silent.insert(Saved::json_pointer(leaf.key()).back());
    }
    EXPECT_GT(flat.size(), 300U);
    EXPECT_EQ(silent, derived);
}

TEST(Import, NamesWhatItCannotTakeAndNotALineOfItsOwnText) {
    const std::string text = outcome(R"({"targets": [], "storage_objects": [
        {"name": "a", "plugin": "block", "dev": "/dev/a,b"},
        {"name": "b", "plugin": "ramdisk", "size": 0},
        {"name": "c", "plugin": "fileio", "dev": "/c", "wwn": "1"},
        {"name": "d", "plugin": "fileio", "dev": "/d", "wwn": "1"}]})");
    for (const char *part : {"/backstores/block/a, whose path", "/backstores/ramdisk/b, whose size",
                             "/backstores/fileio/d, whose serial number", "[disks.c]"})
        EXPECT_TRUE(has(text, part));
}

TEST(SavedCopy, GetsTheSameChangesAndNoMore) {
    const std::string text = real_file().dump();
    Words ignored;
    Config running = parse_saveconfig(text, "f", ignored);
    const Target &prod = running.targets.at("iqn.2026-01.org.example:prod");
    const std::string host = "iqn.2026-01.org.example:initiator0";
    const Changes changes{
        {disk_key("db"), mapping_key(prod, host, 6)},
        {{target_key(prod), {{"attrib/login_timeout", "20"}, {"param/TargetAlias", "a"}}},
         {acl_key(prod, host), {{"auth/password", "new"}, {"tag", ""}}}}};

    Config expected = running;
    Target &changed = expected.targets.at(prod.key());
    changed.settings["login_timeout"] = "20";
    changed.settings["TargetAlias"] = "a";
    changed.acls.at(host).settings["chap_secret"] = "new";
    changed.acls.at(host).settings.erase("tag");
    expected.disks.erase("db");
    for (auto &[key, target] : expected.targets) {
        std::erase_if(target.luns, [](const auto &lun) { return lun.second == "db"; });
        for (auto &[initiator, acl] : target.acls)
            std::erase_if(acl.mappings, [&luns = target.luns](const auto &mapping) {
                return mapping.first == 6 || !luns.contains(*mapping.second.lun);
            });
    }
    const std::string pruned = with_changes(text, "f", running, changes).value_or("");
    EXPECT_EQ(format_config(parse_saveconfig(pruned, "f", ignored), Secrets::Shown),
              format_config(expected, Secrets::Shown));
    EXPECT_EQ(ignored, Words());

    running.disks.at("db").serial = "another disk of that name";
    EXPECT_FALSE(with_changes(text, "f", running, {{disk_key("db")}, {}}));
}

} // namespace
} // namespace strait
