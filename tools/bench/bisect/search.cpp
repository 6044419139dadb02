// SPDX-License-Identifier: GPL-2.0
#include "bench/bisect/search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "common/error.hpp"

namespace strait::bench {
namespace {

constexpr std::size_t kLeastBoots = 3;
constexpr std::size_t kRounds = 4;
constexpr std::size_t kMostUndecided = 3;
// One-sided, for each look at the data. A decision takes several looks, so they are small.
constexpr double kSteeringRisk = 0.02;
constexpr double kClaimRisk = 0.002;

using Scores = std::span<const double>;

class Search {
  public:
    Search(History &history, const Measure &measure, const SearchLimits &limits,
           const std::function<void(const std::string &)> &say)
        : history_(&history), measure_(&measure), limits_(limits), say_(&say) {}

    Finding run() {
        Finding finding;
        for (round_ = 0; round_ < kRounds; round_++) {
            finding.ends_differ = ends_differ();
            finding.ends_agree = !finding.ends_differ && ends_agree();
            finding.ends = ends().ratio();
            if (!finding.ends_differ)
                return finding;
            finding.range = narrow_down();
            if (holds(finding.range))
                break;
            (*say_)("fresh boots do not bear that range out");
        }
        if (round_ == kRounds)
            finding.range = range_beyond_doubt();
        finding.ends = ends().ratio();
        finding.across =
            between(scores_[finding.range.goods.at(0)], scores_[finding.range.bad]).ratio();
        return finding;
    }

  private:
    // Returns false if it cannot be measured.
    bool boot(const std::string &candidate, std::size_t count) {
        for (std::vector<double> &scores = scores_[candidate];
             !skipped_.contains(candidate) && scores.size() < count;) {
            if (const auto score = (*measure_)(candidate, scores.size()))
                scores.push_back(*score);
            else
                skipped_.insert(candidate);
        }
        return !skipped_.contains(candidate);
    }

    void boot_ends(std::size_t count) {
        for (const std::string &end : {history_->good_end, history_->bad_end})
            if (!boot(end, count))
                throw Error("{} is an end of the range, and cannot be measured",
                            history_->describe(end));
    }

    // In growing steps, since each change of candidate costs a build.
    [[nodiscard]] std::size_t after(std::size_t count) const {
        return std::min(count + std::max<std::size_t>(1, count / 2), limits_.most_boots);
    }

    [[nodiscard]] Difference between(Scores from, Scores to) const {
        double squares = 0;
        double degrees = 0;
        for (const auto &[candidate, scores] : scores_) {
            if (scores.size() < 2)
                continue;
            squares += variance(scores) * static_cast<double>(scores.size() - 1);
            degrees += static_cast<double>(scores.size() - 1);
        }
        const double noise = std::max(std::sqrt(squares / degrees), kLeastNoise);
        return {mean(to) - mean(from),
                noise * std::sqrt(1 / static_cast<double>(from.size()) +
                                  1 / static_cast<double>(to.size())),
                degrees};
    }

    Difference ends() { return between(scores_[history_->good_end], scores_[history_->bad_end]); }

    // The same, but more than 0 if it goes the way that the ends do.
    Difference towards_bad(Scores from, Scores to) {
        Difference difference = between(from, to);
        difference.value *= std::copysign(1, ends().value);
        return difference;
    }

    bool ends_differ() {
        for (std::size_t count = std::min(kLeastBoots * (round_ + 1), limits_.most_boots);;
             count = after(count)) {
            boot_ends(count);
            const Difference difference = ends();
            if (std::abs(difference.value) > difference.margin(kClaimRisk))
                return true;
            // Too few boots may all have had the same luck.
            if (count >= limits_.most_boots || (count >= 2 * kLeastBoots && ends_agree()))
                return false;
        }
    }

    bool ends_agree() {
        const Difference difference = ends();
        return std::abs(difference.value) + difference.margin(kSteeringRisk) <
               std::log1p(limits_.smallest_change);
    }

    // Like one end if it is nearer to that, and surely unlike the other.
    Verdict side_of(const std::string &candidate, double risk) {
        const Difference from_good = towards_bad(scores_[history_->good_end], scores_[candidate]);
        const Difference to_bad = towards_bad(scores_[candidate], scores_[history_->bad_end]);
        if (from_good.value > to_bad.value)
            return from_good.value > from_good.margin(risk) ? Verdict::Bad : Verdict::Skip;
        return to_bad.value > to_bad.margin(risk) ? Verdict::Good : Verdict::Skip;
    }

    Verdict judge(const std::string &candidate) {
        for (std::size_t count = std::min(1 + 2 * round_, limits_.most_boots);;
             count = after(count)) {
            if (!boot(candidate, count))
                return Verdict::Skip;
            boot_ends(count);
            const Verdict verdict = side_of(candidate, kSteeringRisk);
            if (verdict != Verdict::Skip || count >= limits_.most_boots)
                return verdict;
        }
    }

    Range narrow_down() {
        Words goods{history_->good_end};
        Words bads{history_->bad_end};
        std::size_t undecided = 0;
        history_->walk([&](const std::string &candidate) {
            const Verdict verdict = judge(candidate);
            const char *word = "skipped";
            if (verdict != Verdict::Skip) {
                (verdict == Verdict::Good ? goods : bads).push_back(candidate);
                word = verdict == Verdict::Good ? "good" : "bad";
            } else if (!skipped_.contains(candidate)) {
                undecided++;
                word = "like neither end";
            }
            (*say_)(fmt::format("{} is {}", history_->describe(candidate), word));
            return undecided < kMostUndecided ? verdict : Verdict::Stop;
        });
        return history_->narrowest(goods, bads);
    }

    // Whether fresh boots show a change from one to the other, of at least half the ends'.
    bool changes(const std::string &good, const std::string &bad) {
        const std::size_t old_good = scores_[good].size();
        const std::size_t old_bad = scores_[bad].size();
        for (std::size_t count = kLeastBoots;; count = after(count)) {
            if (!boot(good, old_good + count) || !boot(bad, old_bad + count))
                return false;
            const Difference fresh = towards_bad(Scores(scores_[good]).subspan(old_good),
                                                 Scores(scores_[bad]).subspan(old_bad));
            const double whole = std::abs(ends().value);
            if (fresh.value > fresh.margin(kClaimRisk) && fresh.value > whole / 2)
                return true;
            if (count >= limits_.most_boots ||
                fresh.value + fresh.margin(kSteeringRisk) < whole * 0.75)
                return false;
        }
    }

    bool holds(const Range &range) {
        if (range.goods == Words{history_->good_end} && range.bad == history_->bad_end)
            return true;
        (*say_)(fmt::format("checking the range up to {} on fresh boots",
                            history_->describe(range.bad)));
        return std::ranges::all_of(
            range.goods, [&](const std::string &good) { return changes(good, range.bad); });
    }

    // Of candidates that are unlike one end, and cannot be told from the other.
    Range range_beyond_doubt() {
        Words goods{history_->good_end};
        Words bads{history_->bad_end};
        for (const auto &[candidate, scores] : scores_) {
            const Verdict verdict =
                scores.size() < kLeastBoots ? Verdict::Skip : side_of(candidate, kClaimRisk);
            if (verdict == Verdict::Skip)
                continue;
            Words &side = verdict == Verdict::Good ? goods : bads;
            if (const Difference gap = between(scores, scores_[side.front()]);
                std::abs(gap.value) < gap.margin(kSteeringRisk))
                side.push_back(candidate);
        }
        return history_->narrowest(goods, bads);
    }

    History *history_;
    const Measure *measure_;
    SearchLimits limits_;
    const std::function<void(const std::string &)> *say_;
    std::size_t round_ = 0;
    std::map<std::string, std::vector<double>> scores_;
    std::set<std::string> skipped_;
};

} // namespace

Finding search(History &history, const Measure &measure, const SearchLimits &limits,
               const std::function<void(const std::string &news)> &say) {
    return Search(history, measure, limits, say).run();
}

} // namespace strait::bench
