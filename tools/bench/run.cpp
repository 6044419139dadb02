// SPDX-License-Identifier: GPL-2.0
#include "bench/run.hpp"

#include <algorithm>
#include <span>

#include "bench/analysis/answers.hpp"
#include "bench/boot.hpp"

namespace strait::bench {
namespace {

std::string format_time(double seconds) {
    if (seconds < 90)
        return fmt::format("{:.0f} s", seconds);
    return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60)
                          : fmt::format("{:.1f} h", seconds / 3600);
}

void describe(const Plan &plan) {
    std::string text;
    for (const Group &group : plan.groups)
        for (const Load &load : group.loads)
            text += printable(case_name(group.setup, load)) + "\n";
    const std::size_t runs = plan.cases() * plan.repeats * plan.boots;
    text += fmt::format("{} cases x {} repeats x {} boots = {} runs", plan.cases(), plan.repeats,
                        plan.boots, runs);
    if (plan.length.ios == 0 && plan.warm_up.ios == 0)
        text +=
            ", with up to " +
            format_time(static_cast<double>(runs) * (plan.length.seconds + plan.warm_up.seconds)) +
            " of fio";
    if (plan.most_boots > plan.boots)
        text +=
            fmt::format("; and more boots, up to {}, while an answer is unclear", plan.most_boots);
    print_text(text + "\n");
}

class Runner {
  public:
    Runner(const Plan &plan, const RunOptions &options, fs::path output)
        : plan_(&plan), label_(options.label), output_(std::move(output)), commands_(plan),
          results_{plan.title, plan.text, {}, plan.questions, output_} {
        if (!options.against.empty())
            check_against(against_.emplace(load_results(options.against)));
        else if (plan.most_boots > plan.boots && questions_of(plan.outline()).empty())
            throw Error(
                "most_boots needs something to decide: a [[compare]] in the plan, or --against");
        if (!present(output_)) {
            // Finds a folder that cannot be written to before the first run does.
            const StagedFile trial(output_, "", kPrivate);
            return;
        }
        if (!options.resume)
            throw Error("{} is there already; add to it with --resume, or choose another --output",
                        output_.string());
        results_ = load_results(output_);
        if (results_.plan != plan.text)
            throw Error("{} was made with another plan; choose another --output", output_.string());
        if (label_.empty() && !results_.boots.empty() &&
            results_.boots.back().label != target_of(results_.boots.back())["kernel"])
            label_ = results_.boots.back().label;
    }

    void run() {
        std::size_t earlier_boots = results_.boots.size();
        if (const auto testbed = rejoin()) {
            fill(*testbed);
            earlier_boots--;
        }
        while (complete_boots() < plan_->boots)
            if (!add_boot())
                return;
        if (!retry(earlier_boots))
            return;
        while (complete_boots() < plan_->most_boots && is_worth_another_boot())
            if (!add_boot())
                return;
        for (const Answer &found : answers())
            for (const std::string &sentence : found.verdict())
                print_text(printable(sentence) + ".\n");
    }

    [[nodiscard]] std::size_t runs() const {
        std::size_t sum = 0;
        for (const Boot &boot : results_.boots)
            sum += boot.runs.size();
        return sum;
    }

    [[nodiscard]] std::size_t failures() const {
        std::size_t sum = 0;
        for (const Boot &boot : results_.boots)
            sum += static_cast<std::size_t>(
                std::ranges::count(boot.failures, false, &Failure::retried));
        return sum;
    }

  private:
    static Facts target_of(const Boot &boot) {
        const auto target = boot.hosts.find("target");
        return target != boot.hosts.end() ? target->second.system : Facts();
    }

    static std::set<std::string> failed_cases(const Boot &boot) {
        std::set<std::string> names;
        for (const Failure &failure : boot.failures)
            if (!failure.retried)
                names.insert(failure.name);
        return names;
    }

    void check_against(const Results &other) const {
        if (const Words labels = labels_of(other); labels.size() > 1)
            throw Error("--against takes results of one label, and {} has {}", other.file,
                        join(labels));
        if (answer({}, other, plan_->outline()).rows.empty())
            throw Error("{} has no case in common with the plan", other.file);
    }

    // Boots of several kernels are no repeats, so only those with the last one's label count.
    [[nodiscard]] std::vector<Answer> answers() const {
        const std::string label = "label=" + results_.boots.back().label;
        std::vector<Answer> all;
        for (Question question :
             against_ ? std::vector<Question>(1) : questions_of(plan_->outline())) {
            if (!against_)
                question.a.push_back(label);
            question.b.push_back(label);
            if (const auto failure = failure_of([&] {
                    all.push_back(answer(question, against_ ? *against_ : results_, results_));
                }))
                remark(*failure);
        }
        return all;
    }

    // What --against has cannot grow, and the side with fewer boots sets the standard.
    [[nodiscard]] bool is_worth_another_boot() const {
        for (const Answer &found : answers())
            for (const Comparison &row : found.rows)
                if (row.change == Change::Unknown && (!against_ || row.b.boots < row.a.boots))
                    return true;
        return false;
    }

    [[nodiscard]] std::size_t complete_boots() const {
        return static_cast<std::size_t>(std::ranges::count_if(
            results_.boots, [](const Boot &boot) { return boot.complete && !boot.retry; }));
    }

    [[nodiscard]] bool is_last_boot(const Testbed &testbed) const {
        return !results_.boots.empty() &&
               target_of(results_.boots.back())["boot_id"] == testbed.target_system().at("boot_id");
    }

    // A boot that lacks runs goes on if the target is still in it. Its runs are kept either way.
    std::unique_ptr<Testbed> rejoin() {
        if (results_.boots.empty() ||
            (results_.boots.back().complete && failed_cases(results_.boots.back()).empty()))
            return nullptr;
        try {
            auto testbed = std::make_unique<Testbed>(*plan_, Seconds(60));
            return is_last_boot(*testbed) ? std::move(testbed) : nullptr;
        } catch (const HostLost &) {
            return nullptr;
        }
    }

    // Returns false if it is up to the user to reboot. With `only`, it is a retry of those cases.
    bool add_boot(const std::optional<std::set<std::string>> &only = std::nullopt) {
        const std::size_t done = complete_boots();
        std::string which = fmt::format("boot {} of {}", done + 1, plan_->boots);
        if (only)
            which = fmt::format("a boot for {} that failed", counted(only->size(), "case"));
        else if (done >= plan_->boots)
            which = fmt::format("boot {} of at most {}, since an answer is unclear", done + 1,
                                plan_->most_boots);
        if (plan_->commands.contains("reboot"))
            remark(which);

        const std::unique_ptr<Testbed> testbed = commands_.boot();
        if (is_last_boot(*testbed)) {
            remark(
                fmt::format("Reboot the target, and run this again with --resume, for {}", which));
            return false;
        }
        results_.boots.push_back(begin_boot(*testbed, label_));
        results_.boots.back().retry = only.has_value();
        fill(*testbed, only);
        return true;
    }

    void fill(Testbed &testbed, std::optional<std::set<std::string>> only = std::nullopt) {
        Boot &boot = results_.boots.back();
        if (boot.retry && !only)
            only = failed_cases(boot);
        fill_boot(*plan_, testbed, commands_, boot,
                  {complete_boots(), [this](const std::string &news) { note(news); }, only});
        save_results(results_, output_);
    }

    // A new boot for each earlier one that has lost cases. A case that has failed since is left.
    bool retry(std::size_t earlier_boots) {
        std::set<std::string> hopeless;
        for (const Boot &boot : std::span(results_.boots).subspan(earlier_boots))
            hopeless.merge(failed_cases(boot));
        for (std::size_t number = 0; number < earlier_boots; number++) {
            std::set<std::string> names = failed_cases(results_.boots[number]);
            std::erase_if(names, [&](const std::string &name) { return hopeless.contains(name); });
            if (names.empty())
                continue;
            if (!add_boot(names))
                return false;
            for (Failure &failure : results_.boots[number].failures)
                failure.retried = failure.retried || names.contains(failure.name);
            save_results(results_, output_);
            hopeless.merge(failed_cases(results_.boots.back()));
        }
        return true;
    }

    void note(const std::string &news) {
        save_results(results_, output_);
        const Boot &boot = results_.boots.back();
        const double each = seconds_since(started_) / ++runs_here_;
        if (boot.retry || boot.complete)
            return remark("[again] " + news);
        const std::size_t in_a_boot = plan_->cases() * plan_->repeats;
        const std::size_t total =
            in_a_boot * std::max<std::size_t>(plan_->boots, complete_boots() + 1);
        const std::size_t done = in_a_boot * complete_boots() +
                                 std::min(in_a_boot, boot.runs.size() + failed_cases(boot).size());
        remark(fmt::format("[{}/{}, {} left] {}", done, total,
                           format_time(each * static_cast<double>(total - done)), news));
    }

    const Plan *plan_;
    std::string label_;
    fs::path output_;
    Commands commands_;
    Results results_;
    std::optional<Results> against_;
    Clock::time_point started_ = Clock::now();
    double runs_here_ = 0;
};

} // namespace

int run_plan(const RunOptions &options) {
    Plan plan = parse_plan(read_file(options.plan), options.plan);
    if (options.boots != 0)
        plan.boots = options.boots;
    if (options.most_boots != 0 && options.boots == 0)
        plan.boots = std::min(plan.boots, options.most_boots);
    if (options.most_boots != 0 || options.boots != 0)
        plan.most_boots = options.most_boots;
    if (options.dry_run) {
        describe(plan);
        return 0;
    }

    const std::string output =
        options.output.empty() ? fs::path(options.plan).stem().string() + ".json" : options.output;
    Runner runner(plan, options, output);
    catch_signals();
    try {
        runner.run();
    } catch (const std::exception &) {
        if (present(output))
            remark(fmt::format("{} finished runs are kept in {}; --resume goes on from there",
                               runner.runs(), output));
        throw;
    }
    const std::size_t failures = runner.failures();
    print_text(fmt::format(
        "{} runs are in {}{}\n", runner.runs(), printable(output),
        failures != 0 ? fmt::format(", and {} have failed; --resume tries those again", failures)
                      : ""));
    return failures != 0 ? 1 : 0;
}

} // namespace strait::bench
