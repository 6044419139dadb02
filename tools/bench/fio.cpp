// SPDX-License-Identifier: GPL-2.0
#include "bench/fio.hpp"

#include "bench/analysis/fio_output.hpp"

namespace strait::bench {
namespace {

// Beyond these, a report for each job would be too long, and each worker makes one for all.
constexpr std::size_t kMostReportedJobs = 256;

std::string length_options(const Plan &plan, const Load &load, Phase phase) {
    const Length &length = phase == Phase::WarmUp ? plan.warm_up : plan.length;
    // Without io_size, fio would stop after one pass over the disk.
    if (length.ios != 0)
        return fmt::format("io_size={}\n", length.ios * load.block_size);
    std::string text = fmt::format("time_based\nruntime={}\n", length.seconds);
    if (phase == Phase::WarmUp && plan.steady_seconds != 0)
        text += fmt::format("steadystate=iops_slope:0.5%\nsteadystate_duration={}\n",
                            plan.steady_seconds);
    return text;
}

} // namespace

std::string fio_job(const Plan &plan, const Load &load, Phase phase,
                    const std::vector<Worker> &workers, std::size_t number) {
    std::size_t streams = 0;
    std::size_t stream = 0;
    for (std::size_t i = 0; i < workers.size(); i++) {
        stream = i == number ? streams : stream;
        streams += workers[i].disks.size() * load.jobs;
    }

    std::string text =
        fmt::format("[global]\nioengine={}\nrw={}\nbs={}\niodepth={}\nnumjobs={}\n"
                    "thread\nnorandommap\nrandrepeat=0\nallow_file_create=0\nexitall_on_error\n"
                    "lat_percentiles=1\npercentile_list=50:90:99:99.9\n{}",
                    plan.engine, load.pattern, load.block_size, load.depth, load.jobs,
                    length_options(plan, load, phase));
    const Worker &worker = workers.at(number);
    text += worker.buffered ? "invalidate=0\n" : "direct=1\n";
    // A steady state is that of a group.
    if (phase == Phase::WarmUp || streams > kMostReportedJobs)
        text += "group_reporting\n";
    Facts options = load.fio;
    options.insert(plan.fio.begin(), plan.fio.end());
    for (const auto &[name, value] : options)
        text += fmt::format("{}={}\n", name, value);

    // Sequential jobs each get a part of the disk, or all but one would read what is cached.
    const bool sequential = !load.pattern.starts_with("rand");
    const std::uint64_t part =
        worker.bytes / std::max<std::size_t>(streams, 1) / load.block_size * load.block_size;
    if (sequential && part == 0)
        throw Error("the disk is too small for {} sequential jobs of {}", streams,
                    format_size(load.block_size));
    for (const std::string &disk : worker.disks) {
        text += fmt::format("[{} {}]\nfilename={}\n", worker.role,
                            fs::path(disk).filename().string(), disk);
        if (sequential)
            text +=
                fmt::format("offset={0}\noffset_increment={1}\nsize={1}\n", stream * part, part);
        stream += load.jobs;
    }
    return text;
}

FioReport read_fio_report(const std::string &output) {
    const std::vector<FioJob> jobs = parse_fio_json(output);
    FioReport report{run_of(jobs), {}};
    for (const FioJob &job : jobs) {
        if (job.error != 0)
            throw SystemError("finish fio's job", job.error);
        const std::size_t gap = job.name.find(' ');
        report.threads[job.name.substr(0, gap)].push_back({"fio on " + job.name.substr(gap + 1),
                                                           std::nullopt,
                                                           std::min(job.busy_percent, 100.0)});
    }
    if (report.run.ios <= 0)
        throw Error("fio has done no I/O");
    return report;
}

} // namespace strait::bench
