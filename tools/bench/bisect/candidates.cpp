// SPDX-License-Identifier: GPL-2.0
#include "bench/bisect/candidates.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "bench/bisect/identity.hpp"
#include "bench/bisect/survey.hpp"

namespace strait::bench {
namespace {

constexpr int kNotesVersion = 1;
constexpr const char *kNotesFormat = "strait-bench bisect";
constexpr const char *kDoubtful = "perhaps not ";
constexpr const char *kAdvice = "see that the plan's commands install and boot each candidate, or "
                                "add an 'identify' command that knows better";

std::string file_name(std::string candidate) {
    std::ranges::replace(candidate, '/', '_');
    return candidate.substr(0, 200) + ".log";
}

} // namespace

Candidates::Candidates(const Plan &plan, const Metric &metric, History &history, GitHistory *git,
                       const fs::path &folder, std::string question)
    : plan_(&plan), metric_(&metric), history_(&history), git_(git), folder_(folder),
      question_(std::move(question)), lock_(lock_file(folder / "lock")), commands_(plan),
      results_{plan.title, plan.text, {}} {
    load_notes();
    if (git_ != nullptr && head_.empty())
        head_ = git_->idle_head();
    save_notes();
}

Candidates::~Candidates() {
    if (git_ == nullptr)
        return;
    try {
        git_->reset();
        git_->check_out(std::exchange(head_, ""));
        save_notes();
    } catch (const std::exception &error) {
        remark(error.what());
    }
}

void Candidates::load_notes() {
    const fs::path file = folder_ / "bisection.json";
    const bool has_results = present(folder_ / "results.json");
    if (has_results)
        results_ = load_results(folder_ / "results.json");
    if (!present(file) && !has_results)
        return;

    try {
        const Json notes = parse_json_file(read_file(file), file, kNotesFormat, kNotesVersion);
        notes.at("head").get_to(head_);
        // Nothing has been learnt yet, so the user is free to mend the plan.
        if (!has_results)
            return;
        if (notes.at("question") != question_ || results_.plan != plan_->text)
            throw Error("{} holds a bisection with another plan or range; choose another --folder",
                        folder_.string());
        notes.at("skipped").get_to(skipped_);
    } catch (const Json::exception &error) {
        throw Error("cannot read {}: {}", file.string(), error.what());
    }
}

void Candidates::save_notes() const {
    const Json notes{{"format", kNotesFormat},
                     {"version", kNotesVersion},
                     {"question", question_},
                     {"head", head_},
                     {"skipped", skipped_}};
    StagedFile(folder_ / "bisection.json", format_json(notes) + "\n", kReadable).commit();
}

void Candidates::check_release(const Boot &boot) {
    const std::string &kernel = boot.hosts.at("target").system.at("kernel");
    const std::string name = history_->describe(boot.label);
    if (plan_->commands.contains("identify")) {
        try {
            return commands_.run("identify", {}, {{"STRAIT_BENCH_KERNEL", kernel}});
        } catch (const CommandFailed &error) {
            throw Error("{} has not booted: {}", name, error.what());
        }
    }
    if (git_ == nullptr ? names_a_release(boot.label) && !runs_series(boot, boot.label)
                        : !built_release_.empty() && !runs_release(boot, built_release_))
        throw Error("the target has booted {}, and not {}{}; {}", kernel, name,
                    built_release_.empty() ? "" : ", which is " + built_release_, kAdvice);
}

// Commits may leave a module as it was, but no two builds of a whole kernel are alike.
void Candidates::check_distinct(const Boot &boot) {
    const auto good = std::ranges::find(results_.boots, history_->good_end, &Boot::label);
    const auto bad = std::ranges::find(results_.boots, history_->bad_end, &Boot::label);
    const bool both_ends = good != results_.boots.end() && bad != results_.boots.end();
    const auto twin = std::ranges::find_if(results_.boots, [&](const Boot &other) {
        return other.label != boot.label && !other.label.starts_with(kDoubtful) &&
               same_software(boot, other);
    });
    if (plan_->commands.contains("identify") || twin == results_.boots.end() ||
        (both_ends && same_kernel(*good, *bad)))
        return;

    // Either may be the wrong one, so both are booted again once the cause is mended.
    const std::string other = twin->label;
    for (Boot &earlier : results_.boots)
        if (earlier.label == other && same_software(earlier, boot))
            earlier.label = kDoubtful + other;
    save_results(results_, folder_ / "results.json");
    throw Error("{} and {} have run the very same kernel and modules; {}",
                history_->describe(other), history_->describe(boot.label), kAdvice);
}

// Built again at each change, since installing may take what it finds in the work tree.
std::optional<std::string> Candidates::install(const std::string &candidate) {
    if (installed_ == candidate)
        return std::nullopt;
    installed_.clear();
    commands_.log.clear();
    commands_.environment["STRAIT_BENCH_CANDIDATE"] = candidate;
    const fs::path tree = git_ != nullptr ? git_->repository() : fs::path();
    if (git_ != nullptr)
        git_->check_out(candidate);
    try {
        commands_.run("build", tree);
    } catch (const CommandFailed &error) {
        return error.what();
    }
    built_release_ =
        git_ != nullptr ? read_value(tree / "include/config/kernel.release").value_or("") : "";
    commands_.run("install", tree);
    installed_ = candidate;
    return std::nullopt;
}

std::optional<std::string> Candidates::boot_once(const std::string &candidate, std::size_t number) {
    std::string reason;
    try {
        const std::unique_ptr<Testbed> testbed = commands_.boot();
        Boot boot = begin_boot(*testbed, candidate);
        check_release(boot);
        fill_boot(*plan_, *testbed, commands_, boot, {number});
        if (boot.failures.empty()) {
            check_distinct(boot);
            Words cases;
            std::ranges::transform(boot.runs, std::back_inserter(cases), &Run::name);
            remark(fmt::format("{}, boot {}: {} {:.5g}", history_->describe(candidate), number + 1,
                               metric_->name, std::exp(score_of(boot, *metric_, cases))));
            results_.boots.push_back(std::move(boot));
            save_results(results_, folder_ / "results.json");
            return std::nullopt;
        }
        reason = boot.failures.front().name + " has failed: " + boot.failures.front().error;
    } catch (const CommandFailed &error) {
        reason = error.what();
    } catch (const HostLost &error) {
        if (!error.is_target())
            throw;
        commands_.log += error.log();
        reason = error.what();
    }

    installed_.clear();
    for (const char *name : {"log", "recover"}) {
        try {
            commands_.run(name);
        } catch (const CommandFailed &error) {
            remark(error.what());
        }
    }
    return reason;
}

// An end is not noted, so that it is tried again once the user has mended the cause.
void Candidates::skip(const std::string &candidate, const std::string &reason) {
    const fs::path log = folder_ / "logs" / file_name(candidate);
    StagedFile(log, fmt::format("{}--- {}\n", commands_.log, reason), kPrivate).commit();
    remark(fmt::format("{}: {} (see {})", history_->describe(candidate), reason, log.string()));
    if (candidate != history_->good_end && candidate != history_->bad_end)
        skipped_[candidate] = reason;
    save_notes();
}

const Boot *Candidates::boot(const std::string &candidate, std::size_t number) {
    check_signals();
    std::size_t seen = 0;
    for (const Boot &known : results_.boots)
        if (known.label == candidate && seen++ == number)
            return &known;
    if (skipped_.contains(candidate))
        return nullptr;

    auto reason = install(candidate);
    if (!reason)
        reason = boot_once(candidate, number);
    if (!reason)
        return &results_.boots.back();
    skip(candidate, *reason);
    return nullptr;
}

} // namespace strait::bench
