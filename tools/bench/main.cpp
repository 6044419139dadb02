// SPDX-License-Identifier: GPL-2.0
// strait-bench's command line. Documentation/man/strait-bench.1 describes it.
#include <CLI/CLI.hpp>

#include "bench/agent/agent.hpp"
#include "bench/analysis/commands.hpp"
#include "bench/bisect/bisect.hpp"
#include "bench/run.hpp"
#include "common/output.hpp"
#include "common/waiting.hpp"

namespace strait::bench {
namespace {

class CommandLine {
  public:
    CommandLine() {
        app_.set_version_flag("--version", STRAIT_VERSION);
        app_.require_subcommand(1);
        add_run();
        add_compare();
        add_trend();
        add_report();
        add_bisect();
        command("agent", "What 'run' starts on each host", run_agent);
    }

    int run(int argc, char **argv) {
        try {
            app_.parse(argc, argv);
        } catch (const CLI::ParseError &error) {
            return app_.exit(error) == 0 ? 0 : 2;
        }
        return action_();
    }

  private:
    CLI::App *command(const std::string &name, const std::string &summary,
                      std::function<int()> action) {
        return app_.add_subcommand(name, summary)->callback([this, chosen = std::move(action)] {
            action_ = chosen;
        });
    }

    static void add_smallest_change(CLI::App &app, double &percent, const char *summary) {
        app.add_option("--smallest-change", percent, summary)
            ->capture_default_str()
            ->check(CLI::Range(0.1, 1000.0));
    }

    void add_run() {
        CLI::App *app =
            command("run", "Measure every case of a plan", [this] { return run_plan(run_); });
        app->add_option("plan", run_.plan, "A TOML file")->required();
        app->add_option("-o,--output", run_.output,
                        "The results (default: the plan's name, as .json)");
        app->add_option("--label", run_.label, "What is under test (default: the target's kernel)");
        app->add_option("--boots", run_.boots, "In place of the plan's number")
            ->check(CLI::Range(1, 1000));
        app->add_option("--most-boots", run_.most_boots,
                        "Boot on, up to so many, until it is clear")
            ->check(CLI::Range(1, 1000));
        app->add_option("--against", run_.against, "Earlier results to compare with");
        app->add_flag("--resume", run_.resume, "Go on from the results there, and retry failures");
        app->add_flag("--dry-run", run_.dry_run, "Only check the plan, and list its cases");
    }

    void add_compare() {
        CLI::App *app = command("compare", "Say whether two results differ",
                                [this] { return run_compare(compare_); });
        app->add_option("A", compare_.file_a, "Results: ours, fio's, or rows")->required();
        app->add_option("B", compare_.file_b, "Default: the same file");
        app->add_option("-a", compare_.question.a,
                        "Of A, only label=NAME, or a factor like target=ib_srpt")
            ->allow_extra_args(false);
        app->add_option("-b", compare_.question.b, "The same for B")->allow_extra_args(false);
        app->add_option("--metric", compare_.question.metrics,
                        "Such as iops, target-cpu or instructions")
            ->delimiter(',')
            ->allow_extra_args(false);
        add_smallest_change(*app, compare_.question.smallest_change,
                            "'No difference' rules out a change of so many percent");
        app->add_flag("--json", compare_.json, "Print the result as JSON");
    }

    void add_trend() {
        CLI::App *app = command("trend", "Say how each path has moved from kernel to kernel",
                                [this] { return run_trend(trend_); });
        app->add_option("files", trend_.files, "Results, oldest first")->required();
        app->add_option("--metric", trend_.metric,
                        "Default: instructions in the lab, and else iops");
        add_smallest_change(*app, trend_.smallest_move, "List moves of so many percent or more");
        app->add_flag("--json", trend_.json, "Print the result as JSON");
    }

    void add_report() {
        CLI::App *app = command("report", "Write results out, with charts",
                                [this] { return run_report(report_); });
        app->add_option("files", report_.files, "Results: ours, fio's, or rows")->required();
        app->add_option("-o,--output", report_.output, "Default: standard output");
        app->add_option("--format", report_.format,
                        "html, markdown, csv, rows or svg (default: by the output's name)");
    }

    void add_bisect() {
        CLI::App *app = command("bisect", "Find the commit or the kernel that changed a figure",
                                [this] { return run_bisect(bisect_); });
        app->add_option("plan", bisect_.plan, "A TOML file, with a reboot command")->required();
        CLI::Option *kernels = app->add_option("--kernels", bisect_.kernels,
                                               "Their names, from the good one to the bad one")
                                   ->delimiter(',');
        app->add_option("--good", bisect_.good, "The older commit")->excludes(kernels);
        app->add_option("--bad", bisect_.bad, "The newer commit")->excludes(kernels);
        app->add_option("--repository", bisect_.repository, "The work tree")
            ->capture_default_str()
            ->excludes(kernels);
        app->add_option("--metric", bisect_.metric,
                        "Default: instructions in the lab, and else iops");
        app->add_option("--folder", bisect_.folder, "For results and logs")->capture_default_str();
        app->add_option("--most-boots", bisect_.most_boots, "Of one candidate, for one decision")
            ->capture_default_str()
            ->check(CLI::Range(3, 1000));
        add_smallest_change(*app, bisect_.smallest_percent,
                            "Ends that are closer, in percent, do not differ");
        app->add_flag("--json", bisect_.json, "Print the result as JSON");
    }

    CLI::App app_{"Measures storage targets with fio, compares results, and bisects.",
                  "strait-bench"};
    RunOptions run_;
    CompareOptions compare_;
    TrendOptions trend_;
    ReportOptions report_;
    BisectOptions bisect_;
    std::function<int()> action_;
};

} // namespace
} // namespace strait::bench

int main(int argc, char **argv) try {
    return strait::bench::CommandLine().run(argc, argv);
} catch (const strait::Interrupted &error) {
    strait::remark(error.what());
    return 130;
} catch (const std::exception &error) {
    strait::remark(error.what());
    return 1;
}
