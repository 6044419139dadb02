// SPDX-License-Identifier: GPL-2.0
// What straitctl remembers: identities, LUN numbers, and which file has named what.
#include "straitctl/history.hpp"

#include "straitctl/initiator_disks.hpp"
#include "straitctl/lun_numbers.hpp"
#include "straitctl/ownership.hpp"
#include "unit/scratch.hpp"

namespace strait {
namespace {

constexpr const char *kPort = "0002c90300a1b2c1";
constexpr const char *kPortId = "0x00000000000000000002c90300d4e5f1";
constexpr const char *kSerial = "6df5979c-255a-4102-a297-9990f3c1d7e4";

Disk with_serial(const std::string &serial) {
    Disk disk;
    disk.serial = serial;
    return disk;
}

History first_history() {
    return parse_history(read_sample("history-1.json"), "f");
}

// The first two are what an initiator has seen.
TEST(Wwn, IsLios) {
    EXPECT_EQ(with_serial(kSerial).wwn(), "naa.60014056df5979c255a4102a2979990f");
    EXPECT_EQ(with_serial("vol1").wwn(), "naa.60014051000000000000000000000000");
    EXPECT_EQ(with_serial("D1").wwn(), with_serial("d10").wwn());
    EXPECT_EQ(with_serial("").wwn(), "");
}

TEST(Wwn, IsFoundInAPageOfAnyLength) {
    using namespace std::string_literals;
    const std::string page = "\0\x83\0\x14"s + "\2\1\0\3t10"s + "\1\x13\0\2pt"s + "\1\3\0\3naa"s;
    EXPECT_EQ(unit_designator(page + "\1\3\0\1x"s), "naa");
    for (std::size_t length = 0; length < page.size(); length++)
        EXPECT_EQ(unit_designator(page.substr(0, length)), length < 11 ? "" : "t10") << length;
}

TEST(History, Version1MeansWhatItDid) {
    const History history = first_history();
    EXPECT_EQ(format_history(history), read_sample("history-1.json"));
    EXPECT_EQ(history.serial_of({"/dev/nvme3n1", "eui.0025388b91c02c3e", "", 0}), kSerial);
    EXPECT_NE(history.conflict(kPort, kPortId, 3, "new", with_serial("a")), nullptr);
    EXPECT_EQ(history.conflict(kPort, kPortId, 3, "renamed", with_serial(kSerial)), nullptr);

    const std::string target = "iqn.2026-01.org.example:target";
    EXPECT_EQ(history.conflict(target, "iqn.2026-01.org.example:host", 1, "new", with_serial("a")),
              nullptr);
    EXPECT_NE(history.conflict(target, "iqn.2026-01.org.example:any", 0, "new", with_serial("a")),
              nullptr);
}

TEST(Medium, IsNotKnownByAPathThatCanPassToAnother) {
    const Medium wwid{"/dev/sdb", "naa.1", "", 512};
    EXPECT_TRUE(is_same_medium(wwid, {"/dev/sdc", "naa.1", "", 1024}));
    EXPECT_TRUE(is_other_medium(wwid, {"/dev/sdb", "naa.2", "", 512}));

    const Medium mapped{"/dev/rbd0", "diskseq 7", "boot 1", 512};
    for (const Medium &later : {Medium{"/dev/rbd0", "diskseq 9", "boot 1", 512},
                                Medium{"/dev/rbd0", "diskseq 7", "boot 2", 512}})
        EXPECT_FALSE(is_same_medium(mapped, later) || is_other_medium(mapped, later));
    EXPECT_TRUE(is_same_medium({"/dev/zvol/a/b", "diskseq 7", "boot 1", 512},
                               {"/dev/zvol/a/b", "diskseq 9", "boot 2", 512}));
}

TEST(Medium, OfAFileMayMoveButIsNotItsClone) {
    const Medium file{"/proc/a.img", "inode 7 born 1.000000002", "", 512};
    EXPECT_TRUE(is_same_medium(file, {"/proc/b.img", file.id, "", 512}));
    EXPECT_TRUE(is_other_medium(file, {"/dev/a.img", file.id, "", 512}));
}

TEST(LunNumbers, AvoidWhatIsTakenOrRemembered) {
    const Config file = parse_config(
        fmt::format("version = 1\n[disks.a]\npath = '/a'\nexports = [{{ target = '{0}', lun = 0 }},"
                    "{{ target = '{0}', lun = 1, allow = {{ initiator = '{1}', lun = 2 }} }}]",
                    kPort, kPortId),
        "f");
    const History history = first_history();
    const Target &target = file.targets.at(kPort);
    const LunNumbers fresh(file, {}, history, target, "b", with_serial("b"));
    EXPECT_EQ(fresh.for_target(std::nullopt), 4U);
    EXPECT_EQ(fresh.for_target(9), 9U);
    EXPECT_EQ(fresh.for_initiator(kPortId, 3, std::nullopt), 0U);
    EXPECT_TRUE(has(error_of([&] { std::ignore = fresh.for_initiator(kPortId, 4, 2); }),
                    "has the disk 'a' as LUN 2"));
    EXPECT_EQ(LunNumbers(file, {}, history, target, "b", with_serial(kSerial)).for_target({}), 3U);
}

class Notes : public WithFolder {
  protected:
    [[nodiscard]] Ownership of(const std::string &file, const Managed &disks = {}) const {
        return {Machine{folder}, folder / file, disks};
    }
};

TEST_F(Notes, OfBothVersionsAreRead) {
    EXPECT_EQ(parse_managed(read_sample("managed-2"), "f").at("/root/other file.toml"),
              (Managed{"disk/scratch", "tuning"}));
    put("run/strait/managed", read_sample("74c830d/managed"));
    EXPECT_TRUE(Ownership(Machine{folder}, kDefaultConfig, {}).own().contains("disk/vdb"));
    EXPECT_TRUE(of("theirs.toml", {"disk/vdb"}).own().contains("disk/file"));
    EXPECT_TRUE(of("other.toml", {"disk/other"}).own().empty());
    EXPECT_THROW(parse_managed("straitctl managed 3\n", "f"), Error);
}

TEST_F(Notes, FollowAFileThroughALinkOrARenaming) {
    put("a.toml", "");
    of("a.toml").save({"disk/a"});
    EXPECT_TRUE(of("b.toml", {"disk/a"}).own().empty());
    EXPECT_EQ(of("b.toml").shared().at("disk/a"), folder / "a.toml");

    fs::create_symlink("a.toml", folder / "link.toml");
    EXPECT_EQ(of("link.toml").own(), Managed{"disk/a"});
    fs::rename(folder / "a.toml", folder / "b.toml");
    EXPECT_EQ(of("b.toml", {"disk/a"}).own(), Managed{"disk/a"});
    EXPECT_TRUE(of("c.toml").own().empty() && of("c.toml").shared().empty());
}

TEST_F(Notes, ADamagedHistoryIsNamedWithItsRemedy) {
    put("var/lib/strait/history.json", R"({"format":"straitctl history","version":1})");
    EXPECT_TRUE(has(error_of([&] { load_history(Machine{folder}); }), "history.json is damaged"));
}

} // namespace
} // namespace strait
