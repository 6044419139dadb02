// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/diagnosis.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "common/rdma.hpp"

namespace strait::bench {
namespace {

constexpr double kSaturated = 90; // percent
constexpr double kBusyInterrupts = 1000;
constexpr double kSwap = 1.15;
constexpr std::size_t kMostPaired = 200;

// Of each kind, the gravest is told, with how many cases have the like.
class Findings {
  public:
    void add(const std::string &kind, const std::string &name, double gravity, std::string text) {
        Finding &finding = findings_[kind];
        finding.cases.insert(name);
        if (gravity > finding.gravity)
            finding = {gravity, fmt::format("{}, in {}", text, name), std::move(finding.cases)};
    }

    [[nodiscard]] Words sentences() const {
        Words all;
        for (const auto &[kind, finding] : findings_)
            all.push_back(
                finding.cases.size() == 1
                    ? finding.text
                    : fmt::format("{} (and in {} more)", finding.text, finding.cases.size() - 1));
        return all;
    }

  private:
    struct Finding {
        double gravity = 0;
        std::string text;
        std::set<std::string> cases;
    };
    std::map<std::string, Finding> findings_;
};

void check_cpus(const std::string &role, const Run &run, const Usage &usage, Findings &findings) {
    // With one CPU, as in the lab, neither says anything.
    if (usage.core_percent.size() < 2)
        return;
    for (const ThreadUsage &thread : usage.threads)
        if (thread.percent >= kSaturated)
            findings.add("thread " + role, run.name, thread.percent,
                         fmt::format("one thread at {:.0f}% on the {}: {}", thread.percent, role,
                                     thread.name));
    const double least =
        std::ranges::min_element(usage.core_percent, {}, &Figures::value_type::second)->second;
    if (least >= kSaturated)
        findings.add("cpus " + role, run.name, least,
                     fmt::format("every CPU of the {} is at {:.0f}% or more", role, least));
}

// One vector can be on only one CPU.
void check_interrupts(const std::string &role, const Run &run, const Usage &usage,
                      Findings &findings) {
    Figures by_cpu;
    double total = 0;
    unsigned active = 0;
    for (const Vector &vector : usage.interrupts) {
        const double before = total;
        for (const auto &[cpu, rate] : vector.per_second) {
            by_cpu[cpu] += rate;
            total += rate;
        }
        active += total - before >= kBusyInterrupts / 10 ? 1U : 0U;
    }
    for (const auto &[cpu, rate] : by_cpu)
        if (usage.core_percent.size() > 1 && total >= kBusyInterrupts &&
            100 * rate >= kSaturated * total)
            findings.add(
                "interrupts " + role, run.name, total,
                fmt::format("all interrupts on CPU {} of the {}: {} a second, from {}", cpu, role,
                            format_figure(rate),
                            active > 1 ? fmt::format("{} vectors", active) : "one vector"));
}

void check_counters(const std::string &role, const Run &run, const Usage &usage,
                    Findings &findings) {
    for (const auto &[name, rise] : usage.counters)
        if (counts_trouble(name) && rise > 0)
            findings.add("counter " + role, run.name, rise,
                         fmt::format("the {}'s {} rose by {:.0f}", role, name, rise));
}

// The initiator's READ moves data the way that a storage read does. A mixed load uses both ways.
double ceiling_for(const Boot &boot, const Run &run) {
    Facts factors = run.factors;
    auto port = boot.ceilings.find(run.port.empty() ? factors["port"] : run.port);
    if (port == boot.ceilings.end() && run.port.empty() && boot.ceilings.size() == 1)
        port = boot.ceilings.begin();
    if (port == boot.ceilings.end())
        return 0;
    Figures figures = port->second;
    const std::string &pattern = factors["pattern"];
    return (pattern.ends_with("write") ? 0 : figures["read_mib_per_second"]) +
           (pattern.ends_with("read") ? 0 : figures["write_mib_per_second"]);
}

void check_ceiling(const Boot &boot, const Run &run, Findings &findings) {
    const double ceiling = ceiling_for(boot, run);
    if (const double share = 100 * run.kib_per_second / 1024 / ceiling;
        ceiling > 0 && share >= kSaturated)
        findings.add("link", run.name, share,
                     fmt::format("the link is the limit: {:.0f}% of its ceiling", share));
}

// The pair whose order changes the most, if each is clearly ahead in some boot.
std::optional<std::string> find_swap(const Cases &cases) {
    std::vector<std::map<const Boot *, double>> figures;
    for (const Series &series : std::span(cases).first(std::min(cases.size(), kMostPaired)))
        figures.push_back(series.by_boot(find_metric("iops")));

    std::optional<std::string> found;
    double widest = kSwap;
    for (std::size_t i = 0; i < figures.size(); i++) {
        for (std::size_t j = 0; j < i; j++) {
            std::set<double> ratios{1};
            for (const auto &[boot, figure] : figures[i])
                if (figures[j].contains(boot))
                    ratios.insert(figure / figures[j].at(boot));
            const double width = std::min(*ratios.rbegin(), 1 / *ratios.begin());
            if (width <= widest)
                continue;
            widest = width;
            found = fmt::format("paths swap places between boots: {} has from {:.2f} to {:.2f} "
                                "times the IOPS of {}",
                                cases[i].name, *ratios.begin(), *ratios.rbegin(), cases[j].name);
        }
    }
    return found;
}

// By what it is, such as "the target's governor": the values that it had.
using Traits = std::map<std::string, std::set<std::string>>;

Traits host_traits(const Cases &cases) {
    Traits traits;
    for (const Series &series : cases)
        for (const auto &[boot, runs] : series.boots)
            for (const auto &[role, host] : boot->hosts) {
                for (const auto &[key, value] : host.system)
                    if (key != "boot_id" && key != "cmdline")
                        traits[fmt::format("the {}'s {}", role, key)].insert(value);
                for (const auto &[port, facts] : host.ports)
                    for (const auto &[key, value] : facts)
                        traits[fmt::format("the {} of the {}'s {}", key, role, port)].insert(value);
            }
    return traits;
}

// Of vectors that were at work.
Traits placements(const Cases &cases) {
    Traits traits;
    for (const Series &series : cases)
        for (const Run *run : series.runs())
            for (const auto &[role, usage] : run->hosts)
                for (const Vector &vector : usage.interrupts)
                    if (!vector.per_second.empty())
                        traits[fmt::format("the {}'s {}", role, vector.name)].insert(
                            vector.affinity);
    return traits;
}

std::string either(const std::set<std::string> &values) {
    return join({values.begin(), values.end()}, " or ");
}

Words differences(const Traits &a, const Traits &b) {
    Words found;
    for (const auto &[name, values] : a)
        if (const auto other = b.find(name); other != b.end() && other->second != values)
            found.push_back(fmt::format("{} is {} in A, and {} in B", name, either(values),
                                        either(other->second)));
    return found;
}

} // namespace

Words diagnose(const Cases &cases) {
    Findings findings;
    bool in_the_lab = false;
    for (const Series &series : cases) {
        for (const auto &[boot, runs] : series.boots) {
            for (const Run *run : runs) {
                in_the_lab = in_the_lab || run->instructions;
                for (const auto &[role, usage] : run->hosts)
                    for (const auto check : {check_cpus, check_interrupts, check_counters})
                        check(role, *run, usage, findings);
                check_ceiling(*boot, *run, findings);
                for (const std::string &note : run->notes)
                    findings.add("note " + note, run->name, 1, note);
                if (!run->steady.value_or(true))
                    findings.add("steady", run->name, 1, "the warm-up reached no steady state");
            }
        }
    }

    Words sentences = findings.sentences();
    if (const auto swap = in_the_lab ? std::nullopt : find_swap(cases))
        sentences.push_back(*swap);
    for (const auto &[vector, cpus] : placements(cases)) {
        if (cpus.size() < 2)
            continue;
        sentences.push_back(fmt::format("IRQ placement differs from run to run: {} is on CPU {}",
                                        vector, either(cpus)));
        break;
    }
    return sentences;
}

Words diagnose_sides(const Cases &a, const Cases &b) {
    Words sentences = differences(host_traits(a), host_traits(b));
    if (const Words moved = differences(placements(a), placements(b)); !moved.empty())
        sentences.push_back(fmt::format("IRQ placement differs, for {} of the vectors: {}",
                                        moved.size(), moved.front()));
    return sentences;
}

} // namespace strait::bench
