// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/fio_output.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/analysis/fields.hpp"

namespace strait::bench {
namespace {

constexpr std::array kRanks{50.0, 90.0, 99.0, 99.9};

std::string rank_name(double rank) {
    return fmt::format("p{:g}", rank);
}

double figure_in(const std::string &text) {
    const auto value = parse_decimal(text, '.');
    if (!value)
        throw Error("fio has no number such as '{}'", printable(text.substr(0, 40)));
    return *value;
}

double figure_at(const Json &object, const char *key) {
    const double value = object.at(key);
    if (value < 0 || value > 1e30)
        throw Error("fio's {} is out of range", key);
    return value;
}

void add_percentile(const std::string &rank, double microseconds, FioWork &work) {
    if (const double number = figure_in(rank); std::ranges::count(kRanks, number) != 0)
        work.latency_us[rank_name(number)] = microseconds;
}

// Before release 3, fio had microseconds, and no "_ns" in its names.
FioWork read_direction(const Json &side) {
    const bool is_new = side.contains("lat_ns");
    const double unit = is_new ? 1000 : 1;
    const Json &whole = side.at(is_new ? "lat_ns" : "lat");
    const Json &completion = side.at(is_new ? "clat_ns" : "clat");

    FioWork work;
    work.milliseconds = figure_at(side, "runtime");
    const double seconds = work.milliseconds / 1000;
    work.ios = is_new ? figure_at(side, "total_ios") : figure_at(side, "iops") * seconds;
    work.bytes = is_new ? figure_at(side, "io_bytes") : figure_at(side, "bw") * 1024 * seconds;
    work.latency_us = {{"mean", figure_at(whole, "mean") / unit},
                       {"max", figure_at(whole, "max") / unit}};

    // Some releases rank only the completion latencies.
    const Json &ranked = whole.contains("percentile") ? whole : completion;
    if (ranked.contains("percentile"))
        for (const auto &[rank, time] : ranked["percentile"].items())
            add_percentile(rank, time.get<double>() / unit, work);
    if (is_new && ranked.contains("bins"))
        for (const auto &[time, count] : ranked["bins"].items())
            work.bins[figure_in(time) / unit] += count.get<double>();
    return work;
}

FioJob read_job(const Json &json) {
    FioJob job{
        json.at("jobname"), format_json(json.at("groupid")), json.at("error"), {}, 0, {}, ""};
    job.busy_percent = json.value("usr_cpu", 0.0) + json.value("sys_cpu", 0.0);
    if (json.contains("steadystate"))
        job.steady = json["steadystate"].at("attained") == 1;
    // "mixed" is the sum of the others.
    for (const std::string &name :
         json.contains("mixed") ? Words{"mixed"} : Words{"read", "write", "trim"})
        if (json.contains(name))
            job.work.add(read_direction(json[name]));
    return job;
}

// From its total in KiB on: the bandwidth, IOPS and time; 4 of submission, 4 of completion, 20
// percentiles; and the least, most and mean latency.
FioWork read_terse_direction(std::span<const std::string> fields) {
    FioWork work;
    work.milliseconds = figure_in(fields[3]);
    work.ios = figure_in(fields[2]) * work.milliseconds / 1000;
    work.bytes = figure_in(fields[1]) * 1024 * work.milliseconds / 1000;
    for (const std::string &field : fields.subspan(12, 20))
        add_percentile(field.substr(0, field.find('%')),
                       figure_in(between(field, "=", ";").value_or(field)), work);
    work.latency_us["max"] = figure_in(fields[33]);
    work.latency_us["mean"] = figure_in(fields[34]);
    return work;
}

// As fio ranks them.
void rank_bins(const std::map<double, double> &bins, Figures &latency) {
    double total = 0;
    for (const auto &[time, count] : bins)
        total += count;
    for (const double rank : kRanks) {
        double below = 0;
        for (auto bin = bins.begin(); bin != bins.end() && below < total * rank / 100; ++bin) {
            below += bin->second;
            latency[rank_name(rank)] = bin->first;
        }
    }
}

// A report starts a line with its brace, and remarks may stand before and after it.
std::size_t next_report(std::string_view text, std::size_t from) {
    const std::size_t found = text.find("\n{", from);
    return found == std::string_view::npos ? text.size() : found + 1;
}

std::size_t first_report(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
    return first != std::string_view::npos && text[first] == '{' ? first : next_report(text, 0);
}

} // namespace

void FioWork::add(const FioWork &other) {
    if (other.ios <= 0)
        return;
    for (const auto &[name, time] : other.latency_us) {
        double &own = latency_us[name];
        own = name == "mean" ? std::lerp(own, time, other.ios / (ios + other.ios))
                             : std::max(own, time);
    }
    for (const auto &[time, count] : other.bins)
        bins[time] += count;
    ios += other.ios;
    bytes += other.bytes;
    milliseconds = std::max(milliseconds, other.milliseconds);
}

std::vector<FioJob> parse_fio_json(std::string_view text) try {
    text.remove_prefix(first_report(text));
    const std::size_t last_line = text.find("\n}");
    const Json whole = parse_json(
        text.substr(0, last_line != std::string_view::npos ? last_line + 2 : text.rfind('}') + 1),
        "it");
    std::vector<FioJob> jobs;
    for (const Json &job : whole.at(whole.contains("client_stats") ? "client_stats" : "jobs"))
        if (job.at("jobname") != "All clients")
            jobs.push_back(read_job(job));
    if (jobs.empty())
        throw Error("it has no job");
    return jobs;
} catch (const std::exception &error) {
    throw Error("cannot read fio's report: {}", error.what());
}

std::optional<FioJob> parse_fio_terse(const Words &fields) {
    constexpr std::size_t kAfterDirections = 34; // the CPU, the depths and the latencies' shares
    const std::uint64_t version = parse_unsigned(fields.at(0)).value_or(0);
    const bool names_fio = fields.size() > 1 && fields[1].starts_with("fio-");
    if (!names_fio && (version != 2 || fields.size() < 100))
        return std::nullopt;
    if (version < 2 || version > 5)
        throw Error("fio's terse output is known in the versions 2 to 5");

    const std::size_t first = version == 2 ? 4 : 5;
    const std::size_t width = version == 5 ? 47 : 41;
    const std::size_t directions = version == 3 ? 2 : 3;
    if (fields.size() < first + 2 * width)
        throw Error("fio's terse line is cut short, or a mail has broken it");
    FioJob job{fields[first - 3], fields[first - 2], 0, {}, 0, {}, ""};
    job.error = static_cast<int>(std::min(figure_in(fields[first - 1]), 4095.0));
    for (std::size_t i = 0; i < 2; i++)
        job.work.add(read_terse_direction(std::span(fields).subspan(first + i * width)));
    for (std::size_t i = first + directions * width + kAfterDirections; i < fields.size(); i++)
        job.disks += fields[i] + ";";
    return job;
}

Run run_of(std::span<const FioJob> jobs) {
    Run run;
    FioWork all;
    for (const FioJob &job : jobs) {
        all.add(job.work);
        if (job.steady)
            run.steady = run.steady.value_or(true) && *job.steady;
    }
    run.ios = all.ios;
    run.milliseconds = all.milliseconds;
    // fio counts whole milliseconds.
    const double seconds = std::max(all.milliseconds, 1.0) / 1000;
    run.iops = all.ios / seconds;
    run.kib_per_second = all.bytes / 1024 / seconds;
    run.latency_us = all.latency_us;
    rank_bins(all.bins, run.latency_us);
    return run;
}

void add_fio_jobs(std::vector<FioJob> jobs, Boot &boot) {
    for (auto first = jobs.begin(); first != jobs.end();) {
        const auto end = std::stable_partition(
            first, jobs.end(), [name = first->name, group = first->group](const FioJob &job) {
                return job.name == name && job.group == group;
            });
        Run run = run_of({first, end});
        run.name = lower(first->name);
        run.factors["path"] = run.name;
        if (const auto failed = std::find_if(first, end, std::mem_fn(&FioJob::error));
            failed != end)
            boot.failures.push_back(
                {run.name, SystemError("finish fio's job", failed->error).what(), run.factors});
        else
            boot.runs.push_back(std::move(run));
        first = end;
    }
}

bool is_fio_json(std::string_view text) {
    return text.substr(first_report(text)).find("\"fio version\"") != std::string_view::npos;
}

Results parse_fio_results(std::string_view text, const std::string &file) try {
    Results results{fs::path(file).stem(), "", {{}}};
    results.boots[0].label = results.title;
    for (std::size_t start = first_report(text), end = 0; start < text.size(); start = end) {
        end = next_report(text, start);
        add_fio_jobs(parse_fio_json(text.substr(start, end - start)), results.boots[0]);
    }
    return results;
} catch (const Error &error) {
    throw Error("{}: {}", file, error.what());
}

} // namespace strait::bench
