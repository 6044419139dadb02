// SPDX-License-Identifier: GPL-2.0
// Changing single values and items of a configuration, as its author has written it.
#include "straitctl/config_edit.hpp"
#include "unit/scratch.hpp"

namespace strait {
namespace {

std::string without_b(const std::string &list) {
    return without_items("g = " + list + "\n", {"g"},
                         [](const std::string &item) { return item.starts_with('b'); });
}

TEST(Editing, ReplacesAValueAndNothingAroundIt) {
    EXPECT_EQ(with_value("\xef\xbb\xbf"
                         "a = { 'é' = 1, size = '1M' } # why\r\n",
                         {"a", "size"}, "5"),
              "\xef\xbb\xbf"
              "a = { 'é' = 1, size = 5 } # why\r\n");
}

TEST(Editing, AddsAKeyToItsTableOrTheTableToTheFile) {
    EXPECT_EQ(with_value("[a]\nx = [\n1,\n]\n\n[[a.e]]\ny = 2\n", {"a", "size"}, "5"),
              "[a]\nx = [\n1,\n]\nsize = 5\n\n[[a.e]]\ny = 2\n");
    EXPECT_EQ(with_value("x = 1\n", {"a", "b.c", "d"}, "5"), "x = 1\n\n[a.\"b.c\"]\nd = 5\n");
}

TEST(Editing, AddsAnItemToAnyKindOfList) {
    for (const auto &[before, after] : std::map<std::string, std::string>{
             {"", "g = [\"n\"]\n"},
             {"G = []\n", "G = [\"n\"]\n"},
             {"g = 'a' # one\n", "g = [\"a\", \"n\"] # one\n"},
             {"g = [\n  'a', # first\n]\n", "g = [\n  'a', \"n\", # first\n]\n"}})
        EXPECT_EQ(with_item("[groups]\n" + before, {"groups", "g"}, "n"), "[groups]\n" + after);
}

TEST(Editing, RemovesItemsWithTheirCommasAndLeavesComments) {
    for (const auto &[before, after] : std::map<std::string, std::string>{
             {"'b'", "[]"},
             {"['b']", "[]"},
             {"['b', 'a']", "['a']"},
             {"['a', 'b', 'b2']", "['a']"},
             {"['é','b','c']", "['é','c']"},
             {"[\r\n  'a',\r\n  'b',\r\n  'c', # why\r\n]", "[\r\n  'a',\r\n  'c', # why\r\n]"},
             {"[\n  'a',\n  'b' # gone\n]", "[\n  'a',\n   # gone\n]"}})
        EXPECT_EQ(without_b(before), "g = " + after + "\n");
}

TEST(Editing, RemovesPermissionsInEitherForm) {
    const std::string start = "[disks.d]\nexports = { target = 'iqn.2026-01.a.t', allow = [";
    EXPECT_EQ(without_permissions(
                  start + "'a', { initiator = 'b', lun = 1 }, 'c', 'b'] }\n",
                  [](const std::string &disk, const Target &target, const std::string &who) {
                      return disk == "d" && target.key() == "iqn.2026-01.a.t" && who == "b";
                  }),
              start + "'a', 'c'] }\n");
}

} // namespace
} // namespace strait
