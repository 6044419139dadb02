// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/usage.hpp"

#include <sys/klog.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "common/rdma.hpp"

namespace strait::bench {
namespace {

Words fields_of(const std::string &line) {
    Words fields;
    std::istringstream stream(line);
    for (std::string field; stream >> field;)
        fields.push_back(field);
    return fields;
}

double number(const std::string &text) {
    return static_cast<double>(parse_unsigned(text).value_or(0));
}

double from_ticks(const std::string &text) {
    return number(text) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

// Idle time is measured, where busy time is only sampled by the tick.
void read_cpus(const Machine &machine, Sample &sample) {
    const std::string text = read_file(machine.root / "proc/stat");
    sample.time = Clock::now();
    for (const std::string &line : split(text, '\n')) {
        if (line.starts_with("ctxt "))
            sample.context_switches = number(line.substr(5));
        if (!line.starts_with("cpu") || line.starts_with("cpu "))
            continue;
        const Words fields = fields_of(line);
        sample.idle_seconds[fields[0].substr(3)] =
            from_ticks(fields.at(4)) + from_ticks(fields.at(5)) + from_ticks(fields.at(8));
    }
}

// A name may have spaces and brackets of its own.
void read_thread(const fs::path &folder, Sample &sample) {
    const std::string line = read_value(folder / "stat").value_or("");
    const std::size_t open = line.find('(');
    const std::size_t close = line.rfind(')');
    if (close == std::string::npos)
        return;
    const Words fields = fields_of(line.substr(close + 1));
    if (fields.size() > 36)
        sample.threads[line.substr(0, open) + fields[19]] = {
            line.substr(open + 1, close - open - 1), static_cast<unsigned>(number(fields[36])),
            from_ticks(fields[11]) + from_ticks(fields[12])};
}

void read_threads(const Machine &machine, Sample &sample) {
    for (const std::string &process : list_names(machine.root / "proc")) {
        const fs::path tasks = machine.root / "proc" / process / "task";
        if (parse_unsigned(process))
            for (const std::string &thread : list_names(tasks))
                read_thread(tasks / thread, sample);
    }
}

// mlx4 renames its vectors after the network device, and a soft adapter has only those.
std::set<std::string> adapter_interrupts(const Machine &machine) {
    std::set<std::string> numbers;
    for (const std::string &adapter : list_names(machine.adapters())) {
        const auto parent = read_value(machine.adapters() / adapter / "parent");
        const fs::path device =
            (parent ? machine.classes() / "net" / *parent : machine.adapters() / adapter) /
            "device";
        Words found = list_names(device / "msi_irqs");
        if (found.empty() && parent)
            found = list_names(device / "../msi_irqs");
        numbers.insert(found.begin(), found.end());
    }
    return numbers;
}

// "45:  0  17  IR-PCI-MSI 1572864-edge      mlx4-ib-1-0@PCI Bus 0000:03"
void read_interrupts(const Machine &machine, Sample &sample) {
    const std::set<std::string> ours = adapter_interrupts(machine);
    const Words lines = split(read_file(machine.root / "proc/interrupts"), '\n');
    const Words cpus = fields_of(lines.at(0));
    for (const std::string &line : lines) {
        const Words fields = fields_of(line);
        if (fields.size() <= cpus.size() + 1)
            continue;
        const std::string irq = fields[0].substr(0, fields[0].size() - 1);
        const std::string name = line.substr(line.rfind("  ") + 2);
        if (!ours.contains(irq) && !name.starts_with("mlx4") && !name.starts_with("mlx5"))
            continue;

        const fs::path folder = machine.root / "proc/irq" / irq;
        Vector &vector = sample.interrupts[static_cast<unsigned>(number(irq))];
        vector.name = name;
        vector.affinity = read_value(folder / "effective_affinity_list").value_or("");
        if (vector.affinity.empty())
            vector.affinity = read_value(folder / "smp_affinity_list").value_or("");
        for (std::size_t i = 0; i < cpus.size(); i++)
            vector.per_second[cpus[i].substr(3)] = number(fields[i + 1]);
    }
}

void read_counters(const Machine &machine, Sample &sample) {
    sample.counters = read_port_counters(machine.adapters());
}

// Leaves out what has not risen.
Figures rises(const Figures &first, const Figures &last, double divisor) {
    Figures result;
    for (const auto &[name, value] : last)
        if (const auto before = first.find(name); before != first.end() && value > before->second)
            result[name] = (value - before->second) / divisor;
    return result;
}

std::vector<ThreadUsage> active_threads(const Sample &first, const Sample &last, double seconds) {
    std::vector<ThreadUsage> threads;
    for (const auto &[id, thread] : last.threads) {
        const auto before = first.threads.find(id);
        const double used =
            thread.seconds - (before != first.threads.end() ? before->second.seconds : 0);
        if (used > 0)
            threads.push_back({thread.name, thread.cpu, std::min(100.0, 100 * used / seconds)});
    }
    return threads;
}

std::string governors(const Machine &machine) {
    const fs::path policies = machine.root / "sys/devices/system/cpu/cpufreq";
    std::set<std::string> names;
    for (const std::string &policy : list_names(policies, "policy"))
        if (const auto name = read_value(policies / policy / "scaling_governor"))
            names.insert(*name);
    return names.empty() ? "none" : join({names.begin(), names.end()});
}

bool runs_irqbalance(const Machine &machine) {
    return std::ranges::any_of(list_names(machine.root / "proc"), [&](const std::string &process) {
        return parse_unsigned(process) &&
               read_value(machine.root / "proc" / process / "comm") == "irqbalance";
    });
}

} // namespace

Sample take_sample(const Machine &machine, bool opening) {
    Sample sample;
    std::vector readers{read_cpus, read_interrupts, read_threads, read_counters};
    if (opening)
        std::ranges::reverse(readers);
    for (const auto read : readers)
        read(machine, sample);
    return sample;
}

Usage usage_between(const Sample &first, const Sample &last, double ios) {
    const double seconds = std::chrono::duration<double>(last.time - first.time).count();
    Usage usage;
    for (const auto &[cpu, idle] : last.idle_seconds) {
        const auto before = first.idle_seconds.find(cpu);
        if (before == first.idle_seconds.end())
            continue;
        const double busy = std::clamp(seconds - (idle - before->second), 0.0, seconds);
        usage.core_percent[cpu] = 100 * busy / seconds;
        usage.cpu_us_per_io += busy * 1e6 / ios;
    }
    for (const auto &[irq, vector] : last.interrupts)
        if (const auto before = first.interrupts.find(irq); before != first.interrupts.end())
            usage.interrupts.push_back(
                {vector.name, vector.affinity,
                 rises(before->second.per_second, vector.per_second, seconds)});
    for (const Vector &vector : usage.interrupts) {
        usage.interrupts_per_io = usage.interrupts_per_io.value_or(0);
        for (const auto &[cpu, rate] : vector.per_second)
            *usage.interrupts_per_io += rate * seconds / ios;
    }
    usage.add_threads(active_threads(first, last, seconds));
    usage.context_switches_per_second = (last.context_switches - first.context_switches) / seconds;
    usage.counters = rises(first.counters, last.counters, 1);
    return usage;
}

HostFacts describe_host(const Machine &machine) {
    const auto value = [](const fs::path &file) { return read_value(file).value_or(""); };
    const fs::path kernel = machine.root / "proc/sys/kernel";
    HostFacts facts;
    facts.system = {
        {"hostname", value(kernel / "hostname")},
        {"boot_id", value(kernel / "random/boot_id")},
        {"kernel", value(kernel / "osrelease")},
        {"cmdline", value(machine.root / "proc/cmdline")},
        {"cpu", between(value(machine.root / "proc/cpuinfo"), "model name\t: ", "\n").value_or("")},
        {"cpus", value(machine.root / "sys/devices/system/cpu/online")},
        {"governor", governors(machine)},
        {"irqbalance", runs_irqbalance(machine) ? "running" : "not running"}};
    for (const Port &port : list_ports(machine.adapters())) {
        const fs::path adapter = machine.adapters() / port.adapter;
        facts.ports[port.name()] = {
            {"type", read_value(adapter / "hca_type").value_or(value(adapter / "node_desc"))},
            {"firmware", value(adapter / "fw_ver")},
            {"rate", port.rate},
            {"link_layer", value(port.folder / "link_layer")},
            {"numa_node", value(adapter / "device/numa_node")}};
    }
    return facts;
}

std::string kernel_log() {
    constexpr int kReadAll = 3;
    std::string text(std::size_t{4} << 20U, '\0');
    const int got = klogctl(kReadAll, text.data(), static_cast<int>(text.size()));
    text.resize(static_cast<std::size_t>(std::max(got, 0)));
    return text;
}

} // namespace strait::bench
