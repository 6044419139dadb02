// SPDX-License-Identifier: GPL-2.0
#include "common/process.hpp"
#include "unit/scratch.hpp"

namespace strait {
namespace {

using namespace std::chrono_literals;
using Launcher = WithFolder;

TEST_F(Launcher, ReturnsTheStatusAndBothStreams) {
    const Outcome outcome = run_program({"sh", "-c", "cat; echo \"$0\"; echo b >&2; exit 3", "$a"});
    EXPECT_EQ(outcome.status, 3);
    EXPECT_EQ(outcome.output, "$a\nb\n");
}

TEST_F(Launcher, KillsAtTheLimit) {
    const Outcome outcome = run_program({"sh", "-c", "trap '' TERM; sleep 600"}, 50ms);
    EXPECT_EQ(outcome.status, 128 + SIGKILL);
    EXPECT_EQ(run_program({"true"}, 600s).status, 0);
}

TEST_F(Launcher, SaysWhyAProgramCannotStart) {
    EXPECT_THROW(run_program({folder / "absent"}), NotInstalled);
    put("text", "");
    EXPECT_TRUE(has(error_of([&] { run_program({folder / "text"}); }), "Permission denied"));
}

TEST_F(Launcher, QuotesTheLastLinesOfAFailure) {
    EXPECT_EQ(output_of({"echo", "a"}, unwatched), "a\n");
    EXPECT_EQ(error_of([] { output_of({"sh", "-c", "seq 5; exit 2"}, unwatched); }),
              "sh has failed with status 2: 3; 4; 5");
}

TEST_F(Launcher, EndsAProgramWhenTheWatchThrows) {
    const auto pid = [&] { return static_cast<pid_t>(read_number(folder / "pid")); };
    const Watch watch = [&] {
        if (pid() != 0)
            throw Error("cancelled");
    };
    const Words command{"sh", "-c", "echo $$ >\"$0\"; exec sleep 600", folder / "pid"};
    ASSERT_EQ(error_of([&] { run_program(command, {}, watch); }), "cancelled");
    EXPECT_EQ(kill(pid(), 0), -1);
}

TEST_F(Launcher, GetsTheStatusThoughSigchldWasIgnored) {
    ASSERT_NE(std::signal(SIGCHLD, SIG_IGN), SIG_ERR);
    EXPECT_EQ(run_program({"false"}).status, 1);
}

TEST_F(Launcher, TalksToAChildInItsFolderAndEnvironment) {
    put("file", "a");
    Child child({"sh", "-c", "read -r line; echo $(cat file) $WORD $line; echo aside >&2"},
                {.piped = true, .folder = folder, .environment = {{"WORD", "b"}}});
    ASSERT_TRUE(child.lines().send("c"));
    EXPECT_EQ(child.lines().receive(unwatched), "a b c");
    EXPECT_EQ(child.wait(), 0);
    EXPECT_EQ(child.log(), "aside\n");
}

} // namespace
} // namespace strait
