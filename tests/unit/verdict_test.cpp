// SPDX-License-Identifier: GPL-2.0
// How often strait-bench's verdicts are wrong, in seeded simulations of the plan that ships.
#include <random>

#include "bench/analysis/answers.hpp"
#include "bench/plan.hpp"
#include "unit/scratch.hpp"

namespace strait::bench {
namespace {

constexpr int kExperiments = 300;

// Of a side, from boot to boot.
struct Noise {
    double deviation = 0.02;
    double slow_chance = 0; // of a boot in which a path is a quarter slower
};

class Experiment {
  public:
    Experiment(double ratio, const Noise &a, const Noise &b) : ratio_(ratio), noises_{a, b} {}

    // ib_srpt against Strait in the same boots, as `run` has them. Returns the last answer's rows.
    std::vector<Comparison> in_shared_boots() {
        Results results;
        for (;;) {
            results.boots.push_back(boot("ib_srpt", 0));
            std::ranges::copy(boot("strait-srp", 1).runs,
                              std::back_inserter(results.boots.back().runs));
            if (results.boots.size() < plan().boots)
                continue;
            auto rows = answer(plan().questions.at(0), results, results).rows;
            if (is_settled(rows) || results.boots.size() == plan().most_boots)
                return rows;
        }
    }

    // One kernel against another. Both get more boots while it is unclear, unless `fixed`.
    std::vector<Comparison> in_two_files(std::size_t boots_a, std::size_t boots_b, bool fixed) {
        Results a;
        Results b;
        for (;; boots_a++, boots_b++) {
            while (a.boots.size() < boots_a)
                a.boots.push_back(boot("ib_srpt", 0));
            while (b.boots.size() < boots_b)
                b.boots.push_back(boot("ib_srpt", 1));
            auto rows = answer({{}, {}, plan().questions.at(0).metrics}, a, b).rows;
            if (fixed || is_settled(rows) || boots_a == plan().most_boots)
                return rows;
        }
    }

    static const Plan &plan() {
        static const Plan shipped =
            parse_plan(read_sample("../../tools/bench/plans/hardware.toml"), "plan");
        return shipped;
    }

  private:
    static bool is_settled(const std::vector<Comparison> &rows) {
        return std::ranges::count(rows, Change::Unknown, &Comparison::change) == 0;
    }

    Boot boot(const std::string &target, std::size_t side) {
        static const Results outline = plan().outline();
        const Noise &noise = noises_.at(side);
        std::lognormal_distribution<double> luck(0, noise.deviation);
        Boot made;
        for (const Run &planned : outline.boots[0].runs) {
            if (planned.factors.at("target") != target)
                continue;
            const double level =
                (side == 1 ? ratio_ : 1) *
                (std::bernoulli_distribution(noise.slow_chance)(random_) ? 0.75 : 1);
            bench::Run &run = made.runs.emplace_back();
            run.name = planned.name;
            run.factors["target"] = target;
            run.iops = 1e6 * level * luck(random_);
            run.hosts["target"].cpu_us_per_io = 2 / level * luck(random_);
        }
        return made;
    }

    double ratio_;
    std::array<Noise, 2> noises_;
    std::mt19937 random_{1};
};

struct Shares {
    double alarms = 0; // of experiments, in which any figure is called better or worse
    double better = 0; // of figures
    double none = 0;
};

Shares shares_of(const std::function<std::vector<Comparison>()> &experiment) {
    Shares shares;
    for (int i = 0; i < kExperiments; i++) {
        const std::vector<Comparison> rows = experiment();
        const auto share = [&](Change change) {
            return static_cast<double>(std::ranges::count(rows, change, &Comparison::change)) /
                   static_cast<double>(rows.size()) / kExperiments;
        };
        shares.alarms += share(Change::Better) + share(Change::Worse) > 0 ? 1.0 / kExperiments : 0;
        shares.better += share(Change::Better);
        shares.none += share(Change::None);
    }
    return shares;
}

// The worse of the two ways to compare.
Shares worst_of(double ratio, const Noise &a, const Noise &b) {
    Experiment experiment(ratio, a, b);
    const std::size_t boots = Experiment::plan().boots;
    const Shares shared = shares_of([&] { return experiment.in_shared_boots(); });
    const Shares apart = shares_of([&] { return experiment.in_two_files(boots, boots, false); });
    fmt::print("# alarms {:.3f} {:.3f}, better {:.3f} {:.3f}, no difference {:.3f} {:.3f}\n",
               shared.alarms, apart.alarms, shared.better, apart.better, shared.none, apart.none);
    return {std::max(shared.alarms, apart.alarms), std::min(shared.better, apart.better),
            std::max(shared.none, apart.none)};
}

TEST(Verdicts, FindATrueChange) {
    EXPECT_GE(worst_of(1.2, {0.02}, {0.02}).better, 0.9);
    EXPECT_GE(worst_of(1.5, {0.05}, {0.05}).better, 0.9);
}

TEST(Verdicts, RarelyRaiseAFalseAlarm) {
    EXPECT_LT(worst_of(1, {0.1}, {0.01}).alarms, 0.05);
    for (const double chance : {0.5, 0.2})
        EXPECT_LT(worst_of(1, {0.01, chance}, {0.01, chance}).alarms, 0.05);

    // Saying nothing would be a way never to be wrong.
    const Shares quiet = worst_of(1, {0.02}, {0.02});
    EXPECT_LT(quiet.alarms, 0.05);
    EXPECT_GT(quiet.none, 0.9);
}

TEST(Verdicts, RarelyRaiseOneFromAFewBoots) {
    Experiment unequal(1, {0.1}, {0.01});
    EXPECT_LT(shares_of([&] { return unequal.in_two_files(2, 10, true); }).alarms, 0.05);
    Experiment swapping(1, {0.01, 0.5}, {0.01, 0.5});
    for (const std::size_t boots : {2U, 3U, 4U, 5U})
        EXPECT_LT(shares_of([&] { return swapping.in_two_files(boots, boots, true); }).alarms,
                  0.05);
}

TEST(Verdicts, RarelyCallATenthNoDifference) {
    EXPECT_LT(worst_of(1.1, {0.05}, {0.05}).none, 0.05);
    EXPECT_LT(worst_of(0.9, {0.01, 0.3}, {0.01, 0.3}).none, 0.05);
}

TEST(Verdicts, SayHowManyMoreBootsWouldTell) {
    Evidence evidence{{0, 0.04, 0.02}, {0.1, 0.14, 0.12}};
    const Standard standard{5, 1, 1, true};
    const Judgement first = judge(evidence, standard);
    EXPECT_EQ(first.shift, Shift::Unknown);
    for (std::size_t i = 0; i < first.more_boots.value(); i++) {
        evidence.a.push_back(i % 2 == 0 ? 0 : 0.04);
        evidence.b.push_back(evidence.a.back() + 0.1);
    }
    EXPECT_EQ(judge(evidence, standard).shift, Shift::Up);
    EXPECT_LE(first.more_boots, 4U);
}

} // namespace
} // namespace strait::bench
