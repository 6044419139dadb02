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
    Facts builds; // the build IDs of "vmlinux", and of each module that was loaded during a case
};

struct ThreadUsage {
    std::string name;            // a kworker's has its workqueue: "kworker/3:1H-ib-comp-wq"
    std::optional<unsigned> cpu; // where it last ran; fio does not say
    double percent = 0;          // of one CPU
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
    std::optional<double> interrupts_per_io; // if the adapters' vectors are known
    double context_switches_per_second = 0;
    Figures counters; // how much the adapters' counters rose, such as "mlx5_0/1/out_of_buffer"
    Figures profile;  // perf's samples by stack, which is written "thread;outer;inner"

    // Keeps the busiest: 24, or one for each CPU.
    void add_threads(const std::vector<ThreadUsage> &more);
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
    // Those that mean something to this target. An imported run has a "path".
    Facts factors;
    std::string disk; // as the first initiator calls it, such as "sdb"
    std::string port; // the target's, such as "mlx5_0/1"
    double ios = 0;
    double iops = 0;
    double kib_per_second = 0;
    double milliseconds = 0;
    Figures latency_us;         // "mean", "p50", "p90", "p99", "p99.9" and "max"
    std::optional<bool> steady; // whether the warm-up ended in a steady state, if fio looked
    std::map<std::string, Usage> hosts; // by role: "target", "initiator", "initiator2" and so on
    std::optional<Instructions> instructions;
    Figures served; // what the target itself has counted: "commands", and perhaps "bytes"
    std::optional<unsigned> queue_depth; // the commands that the queues let be under way on a disk
    Words notes;                         // what has gone amiss beside the figures
};

// A run that gave no figures.
struct Failure {
    std::string name;
    std::string error;
    Facts factors{};
    bool retried = false; // a later run, or a later failure, stands for it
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
    bool retry = false;   // it has only cases that failed earlier, and is none of the plan's boots
};

constexpr double kSmallestChange = 5; // percent

// Whether B differs from A. Each side is chosen by words of KEY=VALUE.
struct Question {
    Words a;
    Words b;
    Words metrics{};                          // none for the leading ones
    double smallest_change = kSmallestChange; // that matters, in percent
};

struct Results {
    std::string title;
    std::string plan; // its text
    std::vector<Boot> boots;
    std::vector<Question> questions{}; // the plan's
    std::string file{};                // for messages; it is not saved
};

// strait-bench's JSON or CSV, fio's JSON or terse lines, or rows.
Results parse_results(const std::string &text, const std::string &file);
// A folder stands for all of its files.
Results load_results(const fs::path &path);
// Two files with one label are two experiments, and not repeats, so each gets its file's name too.
Results load_all(const Words &files);
// Replaces the file in one step.
void save_results(const Results &results, const fs::path &path);

// For nlohmann::json, since these also travel from the hosts.
void to_json(Json &json, const HostFacts &facts);
void from_json(const Json &json, HostFacts &facts);
void to_json(Json &json, const Usage &usage);
void from_json(const Json &json, Usage &usage);

} // namespace strait::bench
