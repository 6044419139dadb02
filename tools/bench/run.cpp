// SPDX-License-Identifier: GPL-2.0
#include "bench/run.hpp"

#include <algorithm>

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
    print_text(text + "\n");
}

class Runner {
  public:
    Runner(const Plan &plan, const RunOptions &options, fs::path output)
        : plan_(&plan), label_(options.label), output_(std::move(output)), commands_(plan),
          results_{plan.title, plan.text, {}} {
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
        while (complete_boots() < plan_->boots) {
            const std::unique_ptr<Testbed> testbed = next_boot();
            if (!testbed)
                return remark(
                    fmt::format("{} of {} boots are done. Reboot the target, and run this "
                                "again with --resume",
                                complete_boots(), plan_->boots));
            fill_boot(*plan_, *testbed, complete_boots(), results_.boots.back(),
                      [this](const std::string &news) { note(news); });
            save_results(results_, output_);
        }
    }

    [[nodiscard]] std::size_t count(auto Boot::*list) const {
        std::size_t sum = 0;
        for (const Boot &boot : results_.boots)
            sum += (boot.*list).size();
        return sum;
    }

  private:
    static Facts target_of(const Boot &boot) {
        const auto target = boot.hosts.find("target");
        return target != boot.hosts.end() ? target->second.system : Facts();
    }

    [[nodiscard]] std::size_t complete_boots() const {
        return static_cast<std::size_t>(std::ranges::count(results_.boots, true, &Boot::complete));
    }

    [[nodiscard]] bool is_last_boot(const Testbed &testbed) const {
        return !results_.boots.empty() &&
               target_of(results_.boots.back())["boot_id"] == testbed.target_system().at("boot_id");
    }

    // An unfinished boot goes on if the target is still in it. Its runs are kept either way.
    std::unique_ptr<Testbed> rejoin() {
        if (results_.boots.empty() || results_.boots.back().complete)
            return nullptr;
        try {
            auto testbed = std::make_unique<Testbed>(*plan_, Seconds(60));
            return is_last_boot(*testbed) ? std::move(testbed) : nullptr;
        } catch (const HostLost &) {
            return nullptr;
        }
    }

    // Nothing if it is up to the user to reboot.
    std::unique_ptr<Testbed> next_boot() {
        if (auto testbed = rejoin())
            return testbed;
        if (plan_->commands.contains("reboot"))
            remark(fmt::format("boot {} of {}", complete_boots() + 1, plan_->boots));
        auto testbed = commands_.boot();
        if (is_last_boot(*testbed))
            return nullptr;
        results_.boots.push_back(begin_boot(*testbed, label_));
        return testbed;
    }

    void note(const std::string &news) {
        save_results(results_, output_);
        const Boot &boot = results_.boots.back();
        const std::size_t in_a_boot = plan_->cases() * plan_->repeats;
        const std::size_t total = in_a_boot * plan_->boots;
        const std::size_t done = in_a_boot * complete_boots() +
                                 std::min(in_a_boot, boot.runs.size() + boot.failures.size());
        const double each = seconds_since(started_) / ++runs_here_;
        remark(fmt::format("[{}/{}, {} left] {}", done, total,
                           format_time(each * static_cast<double>(total - done)), news));
    }

    const Plan *plan_;
    std::string label_;
    fs::path output_;
    Commands commands_;
    Results results_;
    Clock::time_point started_ = Clock::now();
    double runs_here_ = 0;
};

} // namespace

int run_plan(const RunOptions &options) {
    Plan plan = parse_plan(read_file(options.plan), options.plan);
    if (options.boots != 0)
        plan.boots = options.boots;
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
                               runner.count(&Boot::runs), output));
        throw;
    }
    const std::size_t failures = runner.count(&Boot::failures);
    print_text(fmt::format("{} runs are in {}{}\n", runner.count(&Boot::runs), printable(output),
                           failures != 0 ? fmt::format(", and {} have failed", failures) : ""));
    return failures != 0 ? 1 : 0;
}

} // namespace strait::bench
