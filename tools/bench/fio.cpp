// SPDX-License-Identifier: GPL-2.0
#include "bench/fio.hpp"

#include <nlohmann/json.hpp>

namespace strait::bench {
namespace {

// A mixed load is reported as one direction.
const Json &busy_direction(const Json &job) {
    for (const char *name : {"mixed", "read", "write"})
        if (job.contains(name) && job[name].at("total_ios") > 0)
            return job[name];
    throw Error("fio has done no I/O");
}

Figures read_latency(const Json &side) {
    const Json &whole = side.at("lat_ns");
    Figures latency{{"mean", whole.at("mean").get<double>() / 1000},
                    {"max", whole.at("max").get<double>() / 1000}};
    // Some releases sum up only the completion latencies of several clients.
    const Json &ranked = whole.contains("percentile") ? whole : side.at("clat_ns");
    for (const auto &[rank, nanoseconds] : ranked.at("percentile").items())
        latency[fmt::format("p{:g}", std::stod(rank))] = nanoseconds.get<double>() / 1000;
    return latency;
}

} // namespace

std::string fio_job(const Plan &plan, const Load &load, Phase phase, const Words &disks) {
    std::string text = fmt::format(
        "[global]\nioengine={}\nrw={}\nbs={}\niodepth={}\nnumjobs={}\n"
        "direct=1\nthread\nnorandommap\nrandrepeat=0\nallow_file_create=0\nexitall_on_error\n"
        "group_reporting\nlat_percentiles=1\npercentile_list=50:90:99:99.9\n",
        plan.engine, load.pattern, load.block_size, load.depth, load.jobs);
    if (load.pattern.ends_with("rw"))
        text += "unified_rw_reporting=1\n";

    const Length &length = phase == Phase::WarmUp ? plan.warm_up : plan.length;
    // Without io_size, fio would stop after one pass over the disk.
    if (length.ios != 0)
        text += fmt::format("io_size={}\n", length.ios * load.block_size);
    else
        text += fmt::format("time_based\nruntime={}\n", length.seconds);
    if (phase == Phase::WarmUp && length.ios == 0 && plan.steady_seconds != 0)
        text += fmt::format("steadystate=iops_slope:0.5%\nsteadystate_duration={}\n",
                            plan.steady_seconds);

    for (const std::string &disk : disks)
        text += fmt::format("[{0}]\nfilename=/dev/{0}\n", disk);
    return text;
}

FioReport read_fio_report(const std::string &output) try {
    // Remarks may come before it.
    const std::size_t start = output.starts_with('{') ? 0 : output.find("\n{");
    const Json whole = Json::parse(output.substr(std::min(start, output.size())));
    const Json &jobs = whole.at(whole.contains("client_stats") ? "client_stats" : "jobs");

    FioReport report;
    const Json *total = &jobs.at(0);
    for (const Json &job : jobs) {
        if (const int code = job.at("error"); code != 0)
            throw SystemError("finish fio's job", code);
        if (job.at("jobname") == "All clients")
            total = &job;
        else if (job.contains("steadystate"))
            report.run.steady =
                report.run.steady.value_or(true) && job["steadystate"].at("attained") == 1;
    }

    const Json &side = busy_direction(*total);
    report.ios = side.at("total_ios");
    report.run.iops = side.at("iops");
    report.run.kib_per_second = side.at("bw_bytes").get<double>() / 1024;
    report.run.milliseconds = side.at("runtime");
    report.run.latency_us = read_latency(side);
    return report;
} catch (const Json::exception &error) {
    throw Error("cannot read fio's report: {}", error.what());
}

} // namespace strait::bench
