// SPDX-License-Identifier: GPL-2.0
// What was measured. Documentation/man/strait-bench.json.5 describes the file that holds it.
#pragma once

#include <map>

#include "common/files.hpp"
#include "common/output.hpp"

namespace strait::bench {

using Figures = std::map<std::string, double>;
using Facts = std::map<std::string, std::string>;

inline const Words kFactors{"target",  "port",    "backstore",  "sessions", "channels", "preset",
                            "express", "pattern", "block_size", "depth",    "jobs"};

// A host, as it was in one boot.
struct HostFacts {
    // "hostname", "boot_id", "kernel", "cmdline", "cpu", "cpus", "governor", "irqbalance", "fio".
    Facts system;
    // By port, such as "mlx5_0/1": "type", "firmware", "rate", "link_layer", "numa_node".
    std::map<std::string, Facts> ports;
};

struct ThreadUsage {
    std::string name;   // a kworker's has its workqueue: "kworker/3:1H-ib-comp-wq"
    unsigned cpu = 0;   // where it last ran
    double percent = 0; // of one CPU
};

struct Vector {
    std::string name;     // "mlx5_comp3@pci:0000:03:00.0"
    std::string affinity; // a list of CPUs, such as "0-3"
    Figures per_second;   // by CPU number; CPUs without any are left out
};

// What a host did during one run.
struct Usage {
    Figures core_percent;             // by CPU number: the share of the time that it was busy
    std::vector<ThreadUsage> threads; // the busiest first
    std::vector<Vector> interrupts;   // the adapters' vectors, idle ones too
    double cpu_us_per_io = 0;
    double context_switches_per_second = 0;
    Figures counters; // how much the adapters' counters rose, such as "mlx5_0/1/out_of_buffer"
    Figures profile;  // perf's samples by stack, which is written "thread;outer;inner"
};

// The target's instructions for each I/O, as counted in the lab.
struct Instructions {
    double total = 0;
    Figures owners;      // such as "block", "core", "fabric" and "sched", which add up
    double soft_nic = 0; // Soft-RoCE and the network stack, which are not in the total
    Figures events;      // calls, such as "posts"; "bytes_copied" and "bytes_cleared"
    Figures functions;   // the costliest
};

// One run of fio.
struct Run {
    // Runs of one name are repeats of one case: "strait-srp randread 4k depth=32". It tells the
    // case's factors, but for those that have their default.
    std::string name;
    // Of kFactors, those that mean something to this target.
    Facts factors;
    std::string disk; // as the first initiator calls it, such as "sdb"
    double iops = 0;
    double kib_per_second = 0;
    double milliseconds = 0;
    Figures latency_us;         // "mean", "p50", "p90", "p99", "p99.9" and "max"
    std::optional<bool> steady; // whether the warm-up ended in a steady state, if fio looked
    std::map<std::string, Usage> hosts; // by role: "target", "initiator", "initiator2" and so on
    std::optional<Instructions> instructions;
};

// A run that gave no figures.
struct Failure {
    std::string name;
    std::string error;
};

// The runs between two reboots. They share luck, so this is the unit of repetition.
struct Boot {
    std::string label;   // what was under test: the target's kernel, unless the user has named it
    std::string started; // ISO 8601, in UTC
    std::map<std::string, HostFacts> hosts; // by role
    // By the target's port, what strait-link measured: "read_mib_per_second",
    // "write_mib_per_second" and "read_latency_us".
    std::map<std::string, Figures> ceilings;
    std::vector<Run> runs;
    std::vector<Failure> failures;
    bool complete = true; // every run of the plan was tried
};

struct Results {
    std::string title;
    std::string plan; // its text
    std::vector<Boot> boots;
};

// A number that a run may have.
struct Metric {
    std::string name;  // as on the command line
    std::string title; // for people, with its unit
    bool more_is_better;
    std::optional<double> (*of)(const Run &run);
};

// "iops", "bandwidth", "latency", "latency-p99", "target-cpu", "initiator-cpu", "instructions".
const std::vector<Metric> &metrics();
const Metric &find_metric(std::string_view name);

// strait-bench's JSON, or semicolon rows.
Results parse_results(const std::string &text, const std::string &file);
Results load_results(const fs::path &path);
// Replaces the file in one step.
void save_results(const Results &results, const fs::path &path);

// For nlohmann::json, since these also travel from the hosts.
void to_json(Json &json, const HostFacts &facts);
void from_json(const Json &json, HostFacts &facts);
void to_json(Json &json, const Usage &usage);
void from_json(const Json &json, Usage &usage);

} // namespace strait::bench
