// SPDX-License-Identifier: GPL-2.0
// A range of commits, from which `git bisect run` chooses.
#pragma once

#include "bench/bisect/history.hpp"
#include "common/files.hpp"

namespace strait::bench {

class GitHistory : public History {
  public:
    // Looks, and changes nothing yet.
    GitHistory(fs::path repository, const std::string &good, const std::string &bad);

    void walk(const Judge &judge) override;
    Range narrowest(const Words &goods, const Words &bads) override;
    std::string describe(const std::string &candidate) override;

    [[nodiscard]] const fs::path &repository() const { return repository_; }
    // The branch or commit to go back to. Throws if the user has work under way here.
    [[nodiscard]] std::string idle_head() const;
    // A branch or a commit. It overwrites no change.
    void check_out(const std::string &head) const;
    // Ends our bisection, if one is left.
    void reset() const;

  private:
    // NOLINTNEXTLINE(modernize-use-nodiscard): some commands have nothing to say
    Words git(Words arguments) const;
    [[nodiscard]] bool succeeds(Words arguments) const;
    [[nodiscard]] bool is_ancestor(const std::string &older, const std::string &newer) const;
    [[nodiscard]] std::string commit_of(const std::string &name) const;
    [[nodiscard]] Words commits(const Words &options, const std::string &bad,
                                const Words &goods) const;

    fs::path repository_;
};

} // namespace strait::bench
