// SPDX-License-Identifier: GPL-2.0
#include "bench/bisect/git.hpp"

#include <algorithm>

#include "common/process.hpp"

namespace strait::bench {
namespace {

// What git runs for each commit. It asks us, since we hold all that is known of the noise.
constexpr const char *kQuestion = "@judge ";
constexpr const char *kStep =
    R"sh(echo "@judge $(git rev-parse BISECT_HEAD)"; read -r status || status=255; exit "$status")sh";

const char *exit_status(Verdict verdict) {
    if (verdict == Verdict::Good)
        return "0";
    return verdict == Verdict::Bad ? "1" : "125";
}

} // namespace

GitHistory::GitHistory(fs::path repository, const std::string &good, const std::string &bad)
    : repository_(std::move(repository)) {
    if (!succeeds({"rev-parse", "--show-toplevel"}))
        throw Error("{} is no git work tree", repository_.string());
    good_end = commit_of(good);
    bad_end = commit_of(bad);
    if (good_end == bad_end || !is_ancestor(good_end, bad_end))
        throw Error("--good {} must be an ancestor of --bad {}", printable(good), printable(bad));
}

Words GitHistory::git(Words arguments) const {
    arguments.insert(arguments.begin(), {"git", "-C", repository_});
    Child child(arguments, {.piped = true, .last_signal = SIGTERM});
    Words lines;
    // Not to be interrupted, which could leave half a checkout.
    while (const auto line = child.lines().receive(unwatched))
        lines.push_back(*line);
    if (child.wait() != 0)
        throw Error("git {} has failed: {}", arguments.at(3), child.last_words());
    return lines;
}

bool GitHistory::succeeds(Words arguments) const {
    arguments.insert(arguments.begin(), {"git", "-C", repository_});
    return run_program(arguments).status == 0;
}

bool GitHistory::is_ancestor(const std::string &older, const std::string &newer) const {
    return succeeds({"merge-base", "--is-ancestor", older, newer});
}

std::string GitHistory::commit_of(const std::string &name) const {
    const Words question{"rev-parse", "--verify", "--end-of-options", name + "^{commit}"};
    if (!succeeds(question))
        throw Error("{} has no commit '{}'", repository_.string(), printable(name));
    return git(question).at(0);
}

std::string GitHistory::describe(const std::string &candidate) {
    return git({"log", "-1", "--no-show-signature", "--abbrev=12", "--format=%h (\"%s\")",
                candidate, "--"})
        .at(0);
}

std::string GitHistory::idle_head() const {
    if (!git({"status", "--porcelain", "--untracked-files=no"}).empty())
        throw Error("{} has changes that are not committed", repository_.string());
    if (succeeds({"bisect", "log"}))
        throw Error("{} is in another bisection; end it with 'git bisect reset'",
                    repository_.string());
    const Words branch = git({"branch", "--show-current"});
    return branch.empty() ? commit_of("HEAD") : branch.front();
}

void GitHistory::check_out(const std::string &head) const {
    git({"checkout", "--quiet", head, "--"});
}

void GitHistory::reset() const {
    git({"bisect", "reset"});
}

void GitHistory::walk(const Judge &judge) {
    reset();
    if (commits({}, bad_end, {good_end}).size() == 1)
        return;
    git({"bisect", "start", "--no-checkout", bad_end, good_end, "--"});
    {
        Child run({"git", "-C", repository_, "bisect", "run", "sh", "-c", kStep},
                  {.piped = true, .last_signal = SIGTERM});
        while (const auto line = run.lines().receive(check_signals)) {
            if (!line->starts_with(kQuestion))
                continue;
            const Verdict verdict = judge(*between(*line, kQuestion, "\n"));
            if (verdict == Verdict::Stop || !run.lines().send(exit_status(verdict)))
                break;
        }
    }
    reset();
}

Words GitHistory::commits(const Words &options, const std::string &bad, const Words &goods) const {
    Words question{"rev-list", "--reverse", "--topo-order", bad, "--not"};
    question.insert(question.begin() + 1, options.begin(), options.end());
    question.insert(question.end(), goods.begin(), goods.end());
    question.emplace_back("--");
    return git(question);
}

Range GitHistory::narrowest(const Words &goods, const Words &bads) {
    Range range;
    for (const std::string &bad : bads)
        if (Words suspects = commits({}, bad, goods);
            !suspects.empty() &&
            (range.suspects.empty() || suspects.size() < range.suspects.size()))
            range = {{}, bad, std::move(suspects)};

    // A parent of a suspect was judged good itself, or is an ancestor of one that was.
    for (const std::string &line : commits({"--boundary"}, range.bad, goods)) {
        if (!line.starts_with('-'))
            continue;
        auto witness = std::ranges::find(goods, line.substr(1));
        if (witness == goods.end())
            witness = std::ranges::find_if(
                goods, [&](const std::string &good) { return is_ancestor(line.substr(1), good); });
        if (witness != goods.end() && std::ranges::count(range.goods, *witness) == 0)
            range.goods.push_back(*witness);
    }
    return range;
}

} // namespace strait::bench
