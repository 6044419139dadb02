// SPDX-License-Identifier: GPL-2.0
#include "bench/bisect/candidates.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace strait::bench {
namespace {

constexpr int kNotesVersion = 1;
constexpr const char *kNotesFormat = "strait-bench bisect";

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

// The mean over all cases, in which paths that swap places cancel out.
double Candidates::score_of(const Boot &boot) const {
    double sum = 0;
    for (const Run &run : boot.runs) {
        const auto value = metric_->of(run);
        if (!value || *value <= 0)
            throw Error("{} has no figure for the metric {}", run.name, metric_->name);
        sum += std::log(*value);
    }
    return sum / static_cast<double>(boot.runs.size());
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
    commands_.run("install", tree);
    installed_ = candidate;
    return std::nullopt;
}

std::optional<std::string> Candidates::boot_once(const std::string &candidate, std::size_t number) {
    std::string reason;
    try {
        const std::unique_ptr<Testbed> testbed = commands_.boot();
        Boot boot = begin_boot(*testbed, candidate);
        fill_boot(*plan_, *testbed, number, boot, [](const std::string &) {});
        if (boot.failures.empty()) {
            remark(fmt::format("{}, boot {}: {} {:.5g}", history_->describe(candidate), number + 1,
                               metric_->name, std::exp(score_of(boot))));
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

std::optional<double> Candidates::score(const std::string &candidate, std::size_t number) {
    check_signals();
    std::size_t seen = 0;
    for (const Boot &boot : results_.boots)
        if (boot.label == candidate && seen++ == number)
            return score_of(boot);
    if (skipped_.contains(candidate))
        return std::nullopt;

    auto reason = install(candidate);
    if (!reason)
        reason = boot_once(candidate, number);
    if (!reason)
        return score_of(results_.boots.back());
    skip(candidate, *reason);
    return std::nullopt;
}

} // namespace strait::bench
