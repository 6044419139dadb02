// SPDX-License-Identifier: GPL-2.0
// The connections that `connect --persist` saves.
#include "straitctl/persistent.hpp"
#include "unit/scratch.hpp"

namespace strait {
namespace {

TEST(SavedConnections, Version1MeansWhatItDid) {
    const Persistent saved = parse_persistent(read_sample("connections-1.toml"), "f");
    ASSERT_EQ(saved.size(), 2U);
    EXPECT_TRUE(saved[0].srp && saved[1].iser);
    EXPECT_EQ(saved[0].pkey, "8123");
    EXPECT_EQ(saved[1].tos, 104);
    EXPECT_EQ(format_persistent(saved), read_sample("connections-1.toml"));

    const std::vector<Connection> sessions{
        {Protocol::Iser, "host1", "192.0.2.1", saved[1].target, "1"},
        {Protocol::Iser, "host2", "192.0.2.3", saved[1].target, "2"}};
    EXPECT_EQ(sessions_of(saved[0], sessions).size(), 0U);
    EXPECT_EQ(sessions_of(saved[1], sessions).size(), 1U);
}

TEST(SavedConnections, AreRefusedWithTheLine) {
    EXPECT_TRUE(
        has(error_of([] { parse_persistent("version = 2", "f"); }), "f:1: version must be 1"));
    EXPECT_TRUE(has(error_of([] {
                        parse_persistent("version = 1\n[[connections]]\nhost = 'a'\nguid = 'x'",
                                         "f");
                    }),
                    "f:4: guid must be"));
}

} // namespace
} // namespace strait
