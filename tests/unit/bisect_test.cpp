// SPDX-License-Identifier: GPL-2.0
// strait-bench's search, on made-up measurements.
#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "bench/bisect/git.hpp"
#include "bench/bisect/search.hpp"
#include "common/process.hpp"
#include "unit/scratch.hpp"

namespace strait::bench {
namespace {

constexpr int kTrials = 200;

// The IOPS of a path as in 2016: in some boots it is a quarter slower. From `culprit` on, it loses
// 15% more. Of the rest, up to two cannot be measured.
struct Trials {
    int wrong = 0;
    int exact = 0;
    int differing = 0;

    Trials(double swap_chance, double slowdown) {
        for (int seed = 0; seed < kTrials; seed++)
            attempt(std::mt19937(static_cast<unsigned>(seed)), swap_chance, slowdown);
    }

    void attempt(std::mt19937 random, double swap_chance, double slowdown) {
        Words names;
        for (int i = 0; i <= 16; i++)
            names.push_back(std::to_string(i));
        const auto culprit = 1 + random() % 16;
        const std::set broken{1 + random() % 15, 1 + random() % 15};
        ListHistory history(names);
        const Finding finding = search(
            history,
            [&](const std::string &name, std::size_t) -> std::optional<double> {
                if (broken.contains(std::stoul(name)))
                    return std::nullopt;
                return std::log((std::bernoulli_distribution(swap_chance)(random) ? 0.74 : 1) *
                                (std::stoul(name) >= culprit ? 1 - slowdown : 1) *
                                std::normal_distribution(1.0, 0.015)(random));
            },
            {}, [](const std::string &) {});
        if (!finding.ends_differ)
            return;
        differing++;
        const Words &suspects = finding.range.suspects;
        wrong += std::ranges::count(suspects, names[culprit]) == 0 ? 1 : 0;
        exact += suspects == Words{names[culprit]} ? 1 : 0;
    }
};

TEST(Search, RarelyBlamesTheWrongCommitWhenPathsSwap) {
    for (const double chance : {1.0 / 3, 0.5}) {
        const Trials trials(chance, 0.15);
        EXPECT_LE(trials.wrong, kTrials / 20);
        // Saying nothing would be a way never to be wrong.
        EXPECT_GE(trials.exact, kTrials / 2);
    }
}

TEST(Search, RarelyFindsADifferenceWhereThereIsNone) {
    EXPECT_LE(Trials(1.0 / 3, 0).differing, kTrials / 20);
    EXPECT_LE(Trials(0, 0).differing, kTrials / 20);
}

TEST(Search, IsNeverWrongWithoutSwaps) {
    const Trials trials(0, 0.15);
    EXPECT_EQ(trials.differing, kTrials);
    EXPECT_EQ(trials.wrong, 0);
}

// A commit is slow if it has the file "slow", and cannot be measured with "broken".
class Repository : public WithFolder {
  protected:
    std::string git(const std::string &arguments) {
        Words command = split("git -c user.name=a -c user.email=a@example.org " + arguments, ' ');
        command.insert(command.begin() + 1, {"-C", folder});
        const Outcome outcome = run_program(command);
        EXPECT_EQ(outcome.status, 0) << outcome.output;
        return outcome.output.substr(0, outcome.output.find_last_not_of('\n') + 1);
    }

    std::string commit(const std::string &file) {
        put(file, "");
        git("add .");
        git("commit -qm " + file);
        return git("rev-parse HEAD");
    }

    void SetUp() override {
        WithFolder::SetUp();
        git("init -qb main");
        start = commit("start");
    }

    Words suspects() {
        GitHistory history(folder, start, "main");
        const auto measure = [&](const std::string &name, std::size_t) -> std::optional<double> {
            const std::string files = git("ls-tree --name-only " + name);
            if (has(files, "broken"))
                return std::nullopt;
            return has(files, "slow") ? 0.0 : 0.15;
        };
        Words found = search(history, measure, {}, [](const std::string &) {}).range.suspects;
        EXPECT_EQ(history.idle_head(), "main");
        return found;
    }

    std::string start;
};

TEST_F(Repository, HasItsCulpritFoundOnAMergedBranch) {
    git("checkout -qb side");
    commit("s1");
    const std::string culprit = commit("slow");
    commit("s2");
    git("checkout -q main");
    for (const char *file : {"m1", "m2", "m3"})
        commit(file);
    git("merge -q --no-edit side");
    commit("last");
    EXPECT_EQ(suspects(), Words{culprit});
}

TEST_F(Repository, GivesARangeWhereTheCulpritFollowsABrokenCommit) {
    commit("a");
    const std::string broken = commit("broken");
    git("rm -q broken");
    const std::string culprit = commit("slow");
    commit("b");
    EXPECT_EQ(suspects(), (Words{broken, culprit}));
}

TEST_F(Repository, IsLeftAloneWhileItHasChanges) {
    commit("a");
    put("a", "work under way");
    EXPECT_TRUE(
        has(error_of([&] { static_cast<void>(GitHistory(folder, start, "main").idle_head()); }),
            "not committed"));
    EXPECT_TRUE(has(error_of([&] { GitHistory(folder, "main", start); }), "must be an ancestor"));
}

} // namespace
} // namespace strait::bench
