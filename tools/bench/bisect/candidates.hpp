// SPDX-License-Identifier: GPL-2.0
// Builds, boots and measures candidates, and keeps all that it learns in a folder:
//
//   bisection.json   the question, the candidates that were skipped, and git's head
//   results.json     every boot, labelled with its candidate
//   logs/            why each was skipped
#pragma once

#include "bench/analysis/metrics.hpp"
#include "bench/bisect/git.hpp"
#include "bench/boot.hpp"

namespace strait::bench {

class Candidates {
  public:
    // Goes on from what `folder` has, if that is about the same `question`. `git` may be null.
    Candidates(const Plan &plan, const Metric &metric, History &history, GitHistory *git,
               const fs::path &folder, std::string question);
    Candidates(const Candidates &) = delete;
    Candidates &operator=(const Candidates &) = delete;
    // Leaves the repository as it was found.
    ~Candidates();

    // Its boot of that number, or null if it cannot be built or run. Boots that are on record are
    // not made again. It lasts until the next call. Throws if something else has booted.
    const Boot *boot(const std::string &candidate, std::size_t number);

    [[nodiscard]] const Results &results() const { return results_; }
    [[nodiscard]] const Facts &skipped() const { return skipped_; }
    [[nodiscard]] std::size_t boots() const { return results_.boots.size(); }

  private:
    void load_notes();
    void save_notes() const;
    void check_release(const Boot &boot);
    void check_distinct(const Boot &boot);
    // These return why the candidate is to be skipped, if it is.
    std::optional<std::string> install(const std::string &candidate);
    std::optional<std::string> boot_once(const std::string &candidate, std::size_t number);
    void skip(const std::string &candidate, const std::string &reason);

    const Plan *plan_;
    const Metric *metric_;
    History *history_;
    GitHistory *git_;
    fs::path folder_;
    std::string question_;
    Descriptor lock_;
    Commands commands_;
    Results results_;
    Facts skipped_;    // with the reason
    std::string head_; // to go back to; "" while we have not touched the repository
    std::string installed_;
    std::string built_release_; // of that, if it is a kernel's tree
};

} // namespace strait::bench
