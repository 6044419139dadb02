// SPDX-License-Identifier: GPL-2.0
#include "straitctl/doctor.hpp"

#include <algorithm>

#include "common/rdma.hpp"
#include "straitctl/access.hpp"
#include "straitctl/apply.hpp"
#include "straitctl/connections.hpp"
#include "straitctl/doctor_heads.hpp"
#include "straitctl/harm.hpp"
#include "straitctl/lane.hpp"
#include "straitctl/limits.hpp"
#include "straitctl/obstacles.hpp"
#include "straitctl/stuck.hpp"

namespace strait {
namespace {

constexpr const char *kLoss =
    "packets are lost; on RoCE check PFC or ECN and the MTU from end to end, and else the cable";
constexpr const char *kNoReceive =
    "a receiver is out of buffers; with use_srq, raise srpt_srq_size";
constexpr const char *kCable = "check the cable, its modules and the switch's port";

const std::map<std::string, const char *> &error_counters() {
    static const std::map<std::string, const char *> remedies{
        {"counters/symbol_error", kCable},
        {"counters/link_downed", kCable},
        {"counters/link_error_recovery", kCable},
        {"counters/port_rcv_errors", kCable},
        {"counters/port_xmit_discards", kLoss},
        // mlx4
        {"hw_counters/rq_num_rnr", kNoReceive},
        {"hw_counters/sq_num_rnr", kNoReceive},
        {"hw_counters/rq_num_oos", kLoss},
        {"hw_counters/sq_num_oos", kLoss},
        {"hw_counters/sq_num_to", kLoss},
        {"hw_counters/num_cqovf", "a completion queue overflows; the kernel's log says whose"},
        // mlx5
        {"hw_counters/out_of_buffer", kNoReceive},
        {"hw_counters/rnr_nak_retry_err", kNoReceive},
        {"hw_counters/out_of_sequence", kLoss},
        {"hw_counters/packet_seq_err", kLoss},
        {"hw_counters/local_ack_timeout_err", kLoss},
        // Soft-RoCE
        {"hw_counters/rcvd_rnr_err", kNoReceive},
        {"hw_counters/send_rnr_err", kNoReceive},
        {"hw_counters/completer_retry_err", kLoss},
        {"hw_counters/link_downed", kCable}};
    return remedies;
}

class Doctor {
  public:
    explicit Doctor(const Machine &machine)
        : machine_(&machine), config_(read_running(machine).config),
          ports_(list_ports(machine.adapters())) {}

    std::vector<Finding> examine(const std::optional<fs::path> &file,
                                 const std::function<void()> &pause) {
        findings_ = find_stuck_disks(*machine_, config_);
        // Comparing asks the disks who they are, and a stuck one might never answer.
        const bool can_compare = file && findings_.empty();
        check_drivers();
        check_lane();
        if (can_compare)
            check_file(*file);
        for (const SharedWwn &shared : find_shared_wwns(config_))
            find("same_wwn", shared.text,
                 "stop the initiators from using one of them, give it another serial, and run: "
                 "straitctl apply --force");
        if (ports_.empty())
            find("no_port", "there is no RDMA port",
                 "load the adapter's driver, such as mlx5_ib or mlx4_ib");
        for (const Port &port : ports_)
            check_port(port);
        for (const auto &[key, target] : config_.targets)
            check_listener(target);
        check_sessions();
        add(find_unshared_state(*machine_, config_));
        add(examine_connections(*machine_));
        for (const std::string &adapter : list_names(machine_->strait() / "adapters"))
            check_interrupts(adapter);
        check_counters(pause);
        return std::move(findings_);
    }

  private:
    void find(std::string check, std::string problem, std::string remedy) {
        findings_.push_back({std::move(check), std::move(problem), std::move(remedy)});
    }

    void add(const std::vector<Finding> &more) {
        findings_.insert(findings_.end(), more.begin(), more.end());
    }

    void check_drivers() {
        for (const char *module : {"strait_srp", "strait_iser"})
            if (const auto obstacle = find_obstacle(*machine_, module))
                findings_.push_back(*obstacle);
            else if (const std::string driver = conflicting_driver(module);
                     machine_->has_module(driver))
                find("kernel_driver",
                     fmt::format("the kernel's {} is loaded, which keeps {} out", driver, module),
                     fmt::format("{}remove its targets, then: modprobe -r {} && modprobe {}",
                                 machine_->is_installed(module)
                                     ? ""
                                     : "install strait-dkms and this kernel's headers, ",
                                 driver, module));
    }

    void check_lane() {
        const std::string lane = read_value(machine_->strait() / "express_lane").value_or("");
        const std::string doubt =
            read_value(machine_->strait() / "express_lane_doubt").value_or("");
        if (!lane.starts_with("shut"))
            return;
        find("lane_shut",
             fmt::format("the express lane is {}, so every command goes through LIO{}", lane,
                         doubt.empty() ? "" : ". " + doubt),
             how_to_open_lane(*machine_));
    }

    void check_file(const fs::path &file) try {
        const Config config = load_config(file);
        for (const UnusedSecret &secret : find_unused_secrets(config))
            find("unused_secret", secret.text, "correct the name, or remove that table");
        if (!config.limits.empty() && machine_->has_module("strait") && !takes_limits(*machine_))
            find("limits_ignored",
                 fmt::format(
                     "{} has limits, and the strait module that is loaded is too old for them",
                     file.string()),
                 "install the strait-dkms that goes with this straitctl, and reboot");
        add(examine_heads(*machine_, config, config_));

        Request request;
        request.file = file;
        request.scope = Request::Scope::Service;
        request.dry_run = true;
        request.force = true;
        const Applied plan = apply_config(*machine_, config, request);
        for (const std::string &reason : plan.waiting)
            find("waiting", reason, "bring it up, or take it out of the file");
        for (const std::string &failure : plan.failures)
            find("bad_file", failure, "correct that; at boot, the rest is served without it");
        if (!plan.changes.empty())
            find("not_applied",
                 fmt::format("what is running is not as {} has it: apply would {}{}", file.string(),
                             plan.changes.front(),
                             plan.changes.size() == 1
                                 ? ""
                                 : fmt::format(", and {} more", plan.changes.size() - 1)),
                 fmt::format("straitctl apply{} {}", plan.warnings.empty() ? "" : " --dry-run",
                             shell_word(file.string())));
    } catch (const Error &error) {
        find("bad_file", error.what(), "correct that, or nothing of the file is served at boot");
    }

    void check_port(const Port &port) {
        const std::string netdev =
            read_value(port.folder / "gid_attrs/ndevs/0").value_or("INTERFACE");
        if (port.state != "active") {
            std::string remedy = fmt::format("check the cable, then: ip link set {} up", netdev);
            if (port.infiniband)
                remedy = port.state == "down" ? kCable : "start a subnet manager, such as opensm";
            return find("port_down", fmt::format("{} is {}", port.name(), port.state), remedy);
        }
        if (const auto mtu = mtu_of(port); mtu && mtu->active < mtu->largest)
            find("mtu",
                 fmt::format("{} sends packets of {} bytes, and could send {}", port.name(),
                             mtu->active, mtu->largest),
                 port.infiniband
                     ? "raise the MTU in the subnet manager and the switch"
                     : fmt::format(
                           "ip link set {} mtu 9000, and the same on the switch and the initiators",
                           netdev));
    }

    [[nodiscard]] bool is_on_infiniband(const Target &target) const {
        return std::ranges::any_of(ports_, [&](const Port &port) {
            return port.infiniband && port.gid.port_key() == parse_wide_id(target.name)->port_key();
        });
    }

    void check_listener(const Target &target) {
        const auto is_iser = [](const auto &portal) { return portal.second.iser; };
        if (!target.enabled)
            find("no_listener", target.title() + " is disabled",
                 "echo 1 >" + shell_word((folder_of(*machine_, target) / "enable").string()));
        if (target.protocol == Protocol::Iser && std::ranges::none_of(target.portals, is_iser))
            find("no_listener", target.title() + " has no iSER portal",
                 "list its address under portals in the configuration, or run enable_iser true on "
                 "it in targetcli");
        if (const fs::path port = fabric_settings_folder(*machine_, Protocol::Srp) / "rdma_cm_port";
            target.protocol == Protocol::Srp && read_number(port) == 0 && !is_on_infiniband(target))
            find("no_listener",
                 fmt::format("nothing listens for {}, since rdma_cm_port is 0", target.title()),
                 fmt::format("echo {} >{}", kSrpPort, shell_word(port.string())));
    }

    void check_sessions() {
        for (const Session &session : read_sessions(*machine_))
            if (const Acl *acl = acl_of(config_, session); acl != nullptr && acl->mappings.empty())
                find("no_luns", fmt::format("{} is logged in, and has no LUN", session.acl),
                     fmt::format("straitctl export DEVICE --{} --allow {}",
                                 name_of(session.protocol), shell_word(session.acl)));
    }

    // Where the interrupt is known by its name, the command; and otherwise how to find it.
    [[nodiscard]] std::string how_to_move(const std::string &adapter, std::uint64_t vector,
                                          std::uint64_t cpu) const {
        std::error_code ignored;
        const std::string address =
            fs::read_symlink(machine_->adapters() / adapter / "device", ignored).filename();
        const std::string name = fmt::format("mlx5_comp{}@pci:{}", vector, address);
        for (const std::string &irq :
             list_names(machine_->adapters() / adapter / "device/msi_irqs"))
            if (present(machine_->root / "proc/irq" / irq / name))
                return fmt::format("echo {} >/proc/irq/{}/smp_affinity_list", cpu, irq);
        return fmt::format(
            "find vector {} of {} in /proc/interrupts, and write {} to its smp_affinity_list",
            vector, address.empty() ? adapter : address, cpu);
    }

    void check_interrupts(const std::string &adapter) {
        const fs::path queues = machine_->strait() / "adapters" / adapter;
        const std::string node =
            read_value(machine_->adapters() / adapter / "device/numa_node").value_or("-1");
        const auto near = parse_cpu_list(
            read_value(machine_->root / "sys/devices/system/node" / ("node" + node) / "cpulist")
                .value_or(""));
        // Software has no interrupts to move.
        if (!present(machine_->adapters() / adapter / "device/msi_irqs"))
            return;

        std::map<std::uint64_t, std::map<std::uint64_t, std::uint64_t>>
            pollers; // by interrupt CPU and vector
        for (const std::string &cq : list_names(queues, "cq"))
            if (const auto cpu =
                    parse_unsigned(read_value(queues / cq / "interrupt_cpu").value_or("")))
                pollers[*cpu][read_number(queues / cq / "vector")] =
                    read_number(queues / cq / "cpu");

        for (const auto &[cpu, by_vector] : pollers) {
            Words moves;
            for (const auto &[vector, poller] : by_vector)
                if (poller != cpu)
                    moves.push_back(how_to_move(adapter, vector, poller));
            const std::string remedy =
                moves.empty() ? "set cpus under [tuning] to those of that node, and log in anew"
                              : join(moves, "; ") + "; and keep irqbalance from undoing it";
            if (by_vector.size() > 1 && !moves.empty())
                find("crowded_interrupts",
                     fmt::format("{} vectors of {} interrupt CPU {}", by_vector.size(), adapter,
                                 cpu),
                     remedy);
            if (near && !near->empty() && !std::ranges::binary_search(*near, cpu))
                find("wrong_node",
                     fmt::format("{} is on NUMA node {}, and interrupts CPU {} on another", adapter,
                                 node, cpu),
                     remedy);
        }
    }

    void check_counters(const std::function<void()> &pause) {
        std::map<fs::path, std::uint64_t> before;
        for (const Port &port : ports_)
            for (const auto &[file, remedy] : error_counters())
                before[port.folder / file] = read_number(port.folder / file);
        if (!ports_.empty())
            pause();
        for (const Port &port : ports_)
            for (const auto &[file, remedy] : error_counters())
                if (const std::uint64_t now = read_number(port.folder / file);
                    now > before[port.folder / file])
                    find("rising_errors",
                         fmt::format("{} of {} has just risen by {}", file, port.name(),
                                     now - before[port.folder / file]),
                         remedy);
    }

    const Machine *machine_;
    Config config_;
    std::vector<Port> ports_;
    std::vector<Finding> findings_;
};

} // namespace

std::vector<Finding> examine(const Machine &machine, const std::function<void()> &pause,
                             const std::optional<fs::path> &file) {
    return Doctor(machine).examine(file, pause);
}

} // namespace strait
