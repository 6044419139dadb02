// SPDX-License-Identifier: GPL-2.0
// What strait-bench's agent makes of the journal that a killed one has left.
#include <nlohmann/json.hpp>
#include <sys/stat.h>

#include "bench/agent/undo.hpp"
#include "unit/scratch.hpp"

namespace strait::bench {
namespace {

// Its agent had changed nr_requests from 64, and made what else is here.
class JournalOfTheFirstRelease : public WithFolder {
  protected:
    void SetUp() override {
        WithFolder::SetUp();
        fs::current_path(folder);
        put("undo", read_sample("74c830d/undo"));
        put("nr_requests", "128");
        put("host7", "");
        fs::create_directories("tpgt_1/lun_0");
        fs::create_symlink("../../nr_requests", "tpgt_1/lun_0/disk");
    }

    // The journal knows a setting by its inode, and a sample cannot bring that along.
    void note_inode(ino_t offset) const {
        struct stat status{};
        ASSERT_EQ(stat("nr_requests", &status), 0);
        Json journal = Json::parse(read_file("undo"));
        journal.at("steps").at(0).at(3) = std::to_string(status.st_ino + offset);
        put("undo", journal.dump());
    }

    static void start_agent() { const Undo undo("undo"); }
};

TEST_F(JournalOfTheFirstRelease, IsTakenBackWhole) {
    note_inode(0);
    start_agent();
    EXPECT_EQ(read_value("nr_requests"), "64");
    for (const char *file : {"tpgt_1", "host7", "undo"})
        EXPECT_FALSE(present(file)) << file;
}

TEST_F(JournalOfTheFirstRelease, LeavesASettingThatIsAnotherFileByNow) {
    note_inode(1);
    start_agent();
    EXPECT_EQ(read_value("nr_requests"), "128");
    EXPECT_FALSE(present("undo"));
}

TEST_F(JournalOfTheFirstRelease, KeepsAStepThatFailsForTheNextAgent) {
    note_inode(0);
    put("tpgt_1/theirs", "");
    EXPECT_TRUE(has(error_of(start_agent), "cannot clear up"));
    EXPECT_EQ(read_value("nr_requests"), "64");
    EXPECT_EQ(Json::parse(read_file("undo")).at("steps").dump(), R"([["remove","tpgt_1"]])");

    fs::remove("tpgt_1/theirs");
    start_agent();
    EXPECT_FALSE(present("tpgt_1"));
}

} // namespace
} // namespace strait::bench
