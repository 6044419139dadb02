// SPDX-License-Identifier: GPL-2.0
// Limits: in the file, and on a made-up machine, where a write to add_disk makes no folder.
#include <nlohmann/json.hpp>

#include "straitctl/apply.hpp"
#include "straitctl/doctor.hpp"
#include "straitctl/dump.hpp"
#include "unit/made_up_target.hpp"

namespace strait {
namespace {

constexpr const char *kServed = R"(version = 1

[disks.a]
path = "/dev/a"
serial = "a"

[[disks.a.exports]]
target = "0xfe800000000000000002c90300a1b2c1"
lun = 0
allow = ["0x00000000000000000002c90300d4e5f1"]

[[disks.a.exports]]
target = "iqn.2026-01.a.b:t"
lun = 0
allow = ["iqn.2026-01.a.b:i"]
)";

// Its first line is line 16.
Config with_limits(const std::string &text) {
    return parse_config(kServed + text, "f");
}

std::string refusal_of(const std::string &text) {
    return error_of([&] { with_limits(text); });
}

TEST(LimitsInAFile, AreWrittenAsTheKernelHasThem) {
    const std::string normal = kServed + std::string(R"(
[limits.disks.a]
iops = 5000
bytes_per_second = 104857600

[limits.initiators."0x00000000000000000002c90300d4e5f1"]
bytes_per_second = 1099511627776
burst_ms = 10

[limits.initiators."iqn.2026-01.a.b:i"]
)");
    const Config config = with_limits(
        "[limits]\ndisks.a = { iops = 5_000, bytes_per_second = '100M', burst_ms = 100 }\n"
        "initiators.'fe80::2:c903:d4:e5f1' = { bytes_per_second = '1 TiB', burst_ms = 10 }\n"
        "initiators.'IQN.2026-01.a.b:I' = { iops = 0, bytes_per_second = 0 }");
    EXPECT_EQ(format_config(config, Secrets::Shown), normal);
    EXPECT_EQ(format_config(parse_config(normal, "f"), Secrets::Shown), normal);
    EXPECT_EQ(config.remarks, Words());
}

TEST(LimitsInAFile, AreRefusedWithWhatIsAccepted) {
    for (const char *value : {"1048575", "1099511627777", "-1", "'2T'", "'100MB'", "1.5", "true"})
        EXPECT_EQ(
            refusal_of(std::string("[limits.disks.a]\nbytes_per_second = ") + value),
            std::string("f:17: bytes_per_second must be 0 for none, or from 1048576 to "
                        "1099511627776 bytes, as a number or like \"100M\" or \"1GiB\", not ") +
                value);
    for (const auto &[text, words] : std::map<std::string, std::string>{
             {"[limits.disks.a]\niops = 100000001",
              "f:17: iops must be a number from 0 to 100000000"},
             {"[limits.disks.a]\nburst_ms = 0", "from 10 to 60000, not 0"},
             {"[limits.disks.a]\nbps = 1", "it takes iops, bytes_per_second, burst_ms"},
             {"[limits.disk.a]", "it takes disks, initiators"},
             {"[limits.disks.b]", "f:16: a limit's disk must be one of this file's (a), not 'b'"},
             {"[limits.initiators.iqn.2026-01.a.b]", "in quotes, or a port ID"},
             {"[limits.initiators.'iqn.2026-01.a.b:j']",
              "f:16: a limit's initiator must be one that this file allows "
              "(0x00000000000000000002c90300d4e5f1, iqn.2026-01.a.b:i), not 'iqn.2026-01.a.b:j'"},
             {"[limits.initiators.0002c90300d4e5f1]\n[limits.initiators.'2:c903:d4:e5f1']",
              "is there already, at f:16"}})
        EXPECT_TRUE(has(refusal_of(text), words));
}

TEST(LimitsInAFile, MayBeOnWhoeverDemoModeLetsIn) {
    const std::string open = "[targets.'iqn.2026-01.a.b:t']\ngenerate_node_acls = true\n";
    EXPECT_EQ(with_limits(open + "[limits.initiators.'iqn.2026-01.a.b:j']").limits.size(), 1U);
    EXPECT_TRUE(has(refusal_of(open + "[limits.initiators.0002c90300d4e5f2]"), "this file allows"));
}

TEST(LimitsInAFile, SayWhichNamesOfAPortTheyMiss) {
    const std::string daemon = "0x0002c90300a1b2c10002c90300d4e5f1";
    const std::string text = "[limits.initiators.0002c90300d4e5f1]\n"
                             "[targets.0002c90300a1b2c1.initiators." +
                             daemon + "]\n";
    EXPECT_EQ(with_limits(text).remarks, Words{"f:16: the same port is also allowed as " + daemon +
                                               ", which this limit does not cover"});
    EXPECT_EQ(with_limits(text + "[limits.initiators." + daemon + "]").remarks, Words());
}

class Limiting : public MadeUpTarget {
  protected:
    void SetUp() override {
        MadeUpTarget::SetUp();
        for (const char *file : {"add_disk", "remove_disk", "add_initiator", "remove_initiator"})
            put(limits + file, "");
        add_disk("a");
        request.file = context.file;
    }

    void put_limit(const std::string &name, const std::string &iops = "0") const {
        put(limits + name + "/iops", iops);
        put(limits + name + "/bytes_per_second", "0");
        put(limits + name + "/burst_ms", "100");
        put(limits + name + "/delayed", "7");
    }

    [[nodiscard]] std::string value(const std::string &file) const {
        return read_value(folder / limits / file).value_or("absent");
    }

    Applied apply(const std::string &text) {
        put("strait.toml", "version = 1\n[disks.a]\npath = '/dev/a'\nserial = 'a'\n" + text);
        return apply_config(context.machine, load_config(context.file), request);
    }

    // Returns the file as it is afterwards.
    std::string unexport(const std::string &text, const std::string &disk) {
        put("strait.toml", text);
        ExportOptions options;
        options.device = disk;
        printed_by([&] { run_unexport(context, options); });
        return read_file(context.file);
    }

    std::string limits = "sys/kernel/strait/limits/";
    Request request;
};

TEST_F(Limiting, ComesBeforeTheExports) {
    request.dry_run = true;
    const Applied applied = apply("[disks.b]\ntype = 'ramdisk'\nsize = '1M'\nserial = 'b'\n"
                                  "[limits.disks.b]\niops = 5");
    EXPECT_EQ(applied.changes, (Words{"add limit on the disk b", "add disk b"}));
    EXPECT_EQ(value("add_disk"), "");
}

TEST_F(Limiting, AsksTheKernelByName) {
    const Objects objects = objects_of(
        context.machine, with_limits("[limits.disks.a]\n[limits.initiators.0002c90300d4e5f1]"));
    const Object &initiator = objects.at("limit/initiator/0x00000000000000000002c90300d4e5f1");
    make_object(objects.at("limit/disk/a"));
    make_object(initiator);
    remove_object(initiator);
    EXPECT_EQ(value("add_disk"), "a");
    EXPECT_EQ(value("add_initiator"), "0x00000000000000000002c90300d4e5f1");
    EXPECT_EQ(value("remove_initiator"), "");
    fs::create_directories(initiator.folder);
    remove_object(initiator);
    EXPECT_EQ(value("remove_initiator"), "0x00000000000000000002c90300d4e5f1");
}

TEST_F(Limiting, ChangesResetsAndRemovesOnlyItsOwn) {
    put_limit("disks/a");
    put_limit("disks/theirs", "9");
    apply("[limits.disks.a]\niops = 5\nbytes_per_second = '2M'");
    EXPECT_EQ(value("disks/a/iops") + " " + value("disks/a/bytes_per_second"), "5 2097152");
    EXPECT_EQ(apply("[limits.disks.a]\nbytes_per_second = '2M'").changes,
              Words{"set iops of limit on the disk a to '0', from '5'"});
    EXPECT_EQ(apply("[limits.disks.a]\nbytes_per_second = '2M'").changes, Words());
    EXPECT_EQ(apply("").changes, Words{"remove limit on the disk a"});
    EXPECT_EQ(value("remove_disk"), "a");
    EXPECT_EQ(value("add_disk"), "");
}

TEST_F(Limiting, IsUndoneIfAnotherIsRefused) {
    put_limit("disks/a", "3");
    add_disk("b");
    fs::remove(folder / limits / "add_disk");
    const std::string text =
        "[disks.b]\npath = '/dev/b'\nserial = 'b'\n[limits.disks.a]\niops = 5\n[limits.disks.b]";
    EXPECT_TRUE(has(error_of([&] { apply(text); }), "could not add limit on the disk b"));
    EXPECT_EQ(value("disks/a/iops"), "3");
}

TEST_F(Limiting, SaysWhenTheKernelTakesNoMore) {
    fs::remove(folder / limits / "add_disk");
    fs::create_symlink("/dev/full", folder / limits / "add_disk");
    EXPECT_TRUE(has(error_of([&] { apply("[limits.disks.a]"); }),
                    "could not add limit on the disk a: there are limits on 4096 disks already"));
}

TEST_F(Limiting, ThatFailsHoldsNothingUpAtBoot) {
    fs::remove(folder / limits / "add_disk");
    put(lio + "core/iblock_0/a/attrib/emulate_tpu", "0");
    request.scope = Request::Scope::Service;
    const Applied applied = apply("emulate_tpu = true\n[limits.disks.a]\niops = 5");
    EXPECT_TRUE(has(join(applied.failures), "could not add limit on the disk a"));
    EXPECT_TRUE(has(join(applied.changes), "set emulate_tpu"));
}

TEST_F(Limiting, IsLeftOutAndReportedWithAnOlderModule) {
    fs::remove_all(folder / limits);
    const Applied applied = apply("[limits.disks.a]\niops = 5");
    EXPECT_EQ(applied.failures, Words());
    EXPECT_TRUE(has(join(applied.notes), "too old for limits. All under [limits] is left out"));
    EXPECT_EQ(examine(context.machine, [] {}, context.file).at(0).check, "limits_ignored");
}

TEST_F(Limiting, IsDumpedAsFarAsAFileCanSayIt) {
    put_limit("disks/a", "5");
    put_limit("disks/gone", "6");
    put_limit("initiators/iqn.2026-01.a.b:gone", "6");
    Words left_out;
    const std::string text =
        format_config(read_for_dump(context.machine, left_out), Secrets::Shown);
    EXPECT_TRUE(text.ends_with("\n[limits.disks.a]\niops = 5\n")) << text;
    EXPECT_EQ(left_out,
              (Words{"the limit on the disk gone, which is not served",
                     "the limit on the initiator iqn.2026-01.a.b:gone, which is not served"}));
    EXPECT_EQ(apply_config(context.machine, parse_config(text, "f"), request).changes, Words());
}

TEST_F(Limiting, ShowsInTheStatus) {
    EXPECT_FALSE(has(status(), "Limits"));
    put_limit("disks/a", "5");
    EXPECT_TRUE(has(status(), "\nLimits\n  KIND  NAME  IOPS  BYTES/S  BURST-MS  DELAYED\n"
                              "  disk  a     5     -        100       7\n"));
    context.json = true;
    EXPECT_EQ(nlohmann::json::parse(status()).at("limits"),
              nlohmann::json::parse(R"([{"kind": "disk", "name": "a", "iops": 5,
                  "bytes_per_second": null, "burst_ms": 100, "delayed": 7}])"));
}

// The SRP port is missing, so that nothing has to be made.
TEST_F(Limiting, LeavesTheFileWithItsDiskOrInitiator) {
    put(lio + "srpt/discovery_auth/rdma_cm_port", "5555");
    put_limit("initiators/0x00000000000000000002c90300d4e5f1");
    const std::string kept = "version = 1\n[disks.b]\npath = '/dev/b'\nserial = 'b'\n"
                             "exports = { target = '0002c90300a1b2c1', lun = 0, allow = "
                             "'0002c90300d4e5f1' }\n[limits.initiators.0002c90300d4e5f1]\n";
    EXPECT_EQ(unexport(kept + "[disks.c]\npath = '/dev/c'\nexports = [\n"
                              "{ target = '0002c90300a1b2c1', lun = 1, allow = "
                              "['0002c90300d4e5f1', '0002c90300d4e5f2'] },\n"
                              "{ target = 'iqn.2026-01.a.b:t', lun = 0 }]\n"
                              "[targets.'iqn.2026-01.a.b:t']\ngenerate_node_acls = true\n"
                              "[limits.disks.c]\niops = 1\n"
                              "[limits.initiators.'2:c903:d4:e5f2']\niops = 2\n"
                              "[limits.initiators.'IQN.2026-01.a.b:guest']\niops = 3",
                       "c"),
              kept);
}

TEST_F(Limiting, IsNotLostWithALineThatItShares) {
    const std::string text = "version = 1\n[disks.b]\npath = '/dev/b'\n[disks.c]\npath = '/dev/c'\n"
                             "[limits]\ndisks = { b = { iops = 1 }, c = { iops = 2 } }";
    EXPECT_TRUE(has(error_of([&] { unexport(text, "c"); }), "shares a line"));
}

} // namespace
} // namespace strait
