// SPDX-License-Identifier: GPL-2.0
// The resource agent ocf:strait:Target, for Pacemaker. Documentation/two-heads.md describes it.
#include <algorithm>
#include <cstdlib>

#include "common/output.hpp"
#include "common/process.hpp"
#include "common/rdma.hpp"
#include "straitctl/apply.hpp"
#include "straitctl/binding.hpp"
#include "straitctl/heads.hpp"
#include "straitctl/paths.hpp"

namespace strait {
namespace {

enum class Status : std::uint8_t {
    Success = 0,
    Failed = 1,
    Unimplemented = 3,
    NotInstalled = 5, // the fault is this node's alone
    NotConfigured = 6,
    NotRunning = 7,
    Promoted = 8,
    FailedPromoted = 9,
};

constexpr const char *kClusterConfig = "/etc/strait/cluster.toml";

constexpr std::string_view kMetaData = R"(<?xml version="1.0"?>
<!DOCTYPE resource-agent SYSTEM "ra-api-1.dtd">
<resource-agent name="Target" version="{}">
  <version>1.1</version>
  <longdesc lang="en">
Serves the disks of one strait.toml over SRP and iSER. As a promotable clone, it runs on every head
that the file names, and only the promoted one is active. Otherwise it runs on one node at a time.
  </longdesc>
  <shortdesc lang="en">Strait SRP and iSER target</shortdesc>
  <parameters>
    <parameter name="config" unique="1">
      <longdesc lang="en">
The configuration, which is the same on every node. It must not be the one that strait.service
applies at boot.
      </longdesc>
      <shortdesc lang="en">Configuration file</shortdesc>
      <content type="string" default="{}"/>
    </parameter>
  </parameters>
  <actions>
    <action name="start" timeout="120s"/>
    <action name="stop" timeout="120s"/>
    <action name="promote" timeout="60s"/>
    <action name="demote" timeout="120s"/>
    <action name="monitor" timeout="60s" interval="10s" depth="0" role="Promoted"/>
    <action name="monitor" timeout="60s" interval="11s" depth="0" role="Unpromoted"/>
    <action name="monitor" timeout="60s" interval="12s" depth="0"/>
    <action name="meta-data" timeout="5s"/>
    <action name="validate-all" timeout="20s"/>
  </actions>
</resource-agent>
)";

std::string parameter(const std::string &name, const std::string &otherwise = "") {
    const char *value = std::getenv(("OCF_RESKEY_" + name).c_str());
    return value != nullptr && *value != '\0' ? value : otherwise;
}

std::uint64_t number_parameter(const std::string &name, std::uint64_t otherwise = 0) {
    return parse_unsigned(parameter(name)).value_or(otherwise);
}

bool is_promotable() {
    return number_parameter("CRM_meta_promoted_max") != 0 ||
           number_parameter("CRM_meta_master_max") != 0 ||
           lower(parameter("CRM_meta_promotable")) == "true";
}

// Pacemaker shows this line in its status.
Status fail(Status status, std::string_view reason) {
    fmt::print(stderr, "ocf-exit-reason:{}\n", printable(reason));
    return status;
}

class Agent {
  public:
    Status run(const std::string &action) {
        if (action == "meta-data") {
            print_text(fmt::format(kMetaData, STRAIT_VERSION, kClusterConfig));
            return Status::Success;
        }
        if (action == "validate-all")
            return load();
        const bool changes_role = action == "promote" || action == "demote";
        if (changes_role ? !promotable_
                         : action != "start" && action != "stop" && action != "monitor")
            return Status::Unimplemented;

        const Descriptor lock = lock_target(machine_);
        if (action == "start")
            return start();
        // The others must work whatever has become of the file.
        const bool readable = present(file_) && load() == Status::Success;
        if (changes_role)
            return switch_to(action == "promote" ? kActive : kStandby);
        return action == "monitor" ? monitor(readable) : stop();
    }

  private:
    Status load() try {
        if (!promotable_ && number_parameter("CRM_meta_clone_max") > 1)
            return fail(Status::NotConfigured,
                        "a clone must be promotable, or all of its nodes would serve");
        if (file_ == kDefaultConfig)
            throw Error(
                "strait.service applies {} on every node; give the cluster a file of its own",
                file_);
        config_ = load_config(file_);
        if (promotable_ && (config_.heads.empty() || config_.disks.empty()))
            throw Error("{} needs [heads] and a disk for a promotable clone", file_);
        for (const auto &[name, disk] : config_.disks)
            if (disk.serial.empty() && disk.type != DiskType::Pscsi)
                throw Error(
                    "{}: the disk {} needs a serial, so that it is the same disk on every node",
                    disk.origin, name);
        narrow_to_own_head(machine_, config_);
        return Status::Success;
    } catch (const Error &error) {
        return fail(Status::NotInstalled, error.what());
    }

    // Most of the action's own, so that the reason gets out before Pacemaker kills it.
    static Seconds patience() {
        return Seconds(number_parameter("CRM_meta_timeout", 120000) * 3 / 4000);
    }

    [[nodiscard]] Request request() const {
        Request request;
        request.file = file_;
        return request;
    }

    // What this node has brought up for the file. That holds whatever has become of the file since.
    [[nodiscard]] Managed own_objects() const {
        Managed keys = Ownership(machine_, file_, {}).own();
        std::erase_if(keys, [](const std::string &key) {
            return key.find('#') != std::string::npos ||
                   (!key.starts_with("disk/") && !key.starts_with("target/"));
        });
        return keys;
    }

    // With the default ones. None for a file without heads, whose states are its own affair.
    [[nodiscard]] std::vector<PathGroup> own_groups(const Config &running) const {
        const std::set<std::string> disks = disks_of_file(machine_, file_, config_, running);
        std::vector<PathGroup> groups = read_path_groups(machine_, running);
        std::erase_if(groups, [&](const PathGroup &group) {
            return !disks.contains(group.disk) || (!promotable_ && config_.heads.empty());
        });
        return groups;
    }

    static bool is_default(const PathGroup &group) { return group.name == kDefaultGroup; }

    Status start() {
        if (const Status status = load(); status != Status::Success)
            return status;
        // After a boot, an address or a disk may be a moment later than the cluster.
        machine_.load_module("rdma_ucm");
        wait_until(
            [this] {
                Config probe = config_;
                return bind_to_machine(machine_, probe, read_running(machine_)).reasons.empty();
            },
            patience() / 2);

        const Applied applied = apply_config(machine_, config_, request());
        for (const Applied::Warning &warning : applied.warnings)
            if (!warning.allowed)
                return fail(Status::Failed, warning.harm.text);
        for (const std::string &note : applied.notes)
            remark(note);
        if (promotable_)
            offer_promotion();
        return promotable_ || config_.head.empty() ? Status::Success : switch_to(kActive);
    }

    Status stop() {
        const std::set<std::string> disks =
            disks_of_file(machine_, file_, config_, read_running(machine_).config);
        if (!disks.empty())
            switch_to(kStandby);
        Request forced = request();
        forced.force = true;
        stop_config(machine_, forced);

        const Config after = read_running(machine_).config;
        for (const std::string &disk : disks)
            if (after.disks.contains(disk))
                return fail(
                    Status::Failed,
                    fmt::format("the disk {} still runs; another file may name it too", disk));
        if (promotable_)
            set_promotion_score({"--delete"});
        return Status::Success;
    }

    Status switch_to(const std::string &state) {
        const Config running = read_running(machine_).config;
        if (own_objects().empty() && disks_of_file(machine_, file_, config_, running).empty())
            return fail(Status::NotRunning, "it has not been started");
        std::vector<PathGroup> groups = own_groups(running);
        if (serves_io(state))
            std::erase_if(groups, is_default);
        switch_paths(machine_, running, groups, state, patience());
        return Status::Success;
    }

    // Of what is running, or "".
    [[nodiscard]] std::string find_fault(const Config &running,
                                         const std::vector<PathGroup> &groups) const {
        const Managed own = own_objects();
        if (own.empty())
            return "somebody else has brought its disks up";
        const Objects objects = objects_of(machine_, running);
        for (const std::string &key : own)
            if (!objects.contains(key))
                return key + " is gone";
        for (const PathGroup &group : groups)
            if (is_default(group) && !group.luns.empty())
                return fmt::format("a LUN of the disk {} is not in this head's group", group.disk);
        return "";
    }

    Status monitor(bool readable) {
        const Config running = read_running(machine_).config;
        if (own_objects().empty() && disks_of_file(machine_, file_, config_, running).empty())
            return Status::NotRunning;

        std::vector<PathGroup> groups = own_groups(running);
        std::string fault = find_fault(running, groups);
        std::erase_if(groups, is_default);
        const auto active = static_cast<std::size_t>(std::ranges::count_if(
            groups, [](const PathGroup &group) { return serves_io(group.state); }));
        if (fault.empty() && active != groups.size() && (active != 0 || !promotable_))
            fault = fmt::format("only {} of {} disks are active", active, groups.size());
        if (!fault.empty())
            return fail(promotable_ && active != 0 ? Status::FailedPromoted : Status::Failed,
                        fault);
        if (promotable_ && readable)
            offer_promotion();
        return promotable_ && active != 0 ? Status::Promoted : Status::Success;
    }

    // A head that no host can reach gives way to one that they can.
    void offer_promotion() const {
        const std::vector<Port> ports = list_ports(machine_.adapters());
        if (std::ranges::none_of(ports, [](const Port &port) { return port.state == "active"; }))
            set_promotion_score({"--update", "-INFINITY"});
        else
            set_promotion_score(
                {"--update", config_.heads.at(config_.head).preferred ? "100" : "10"});
    }

    // It fails where there is no cluster, as under ocf-tester, and the target runs all the same.
    static void set_promotion_score(const Words &operation) try {
        Words command{"crm_attribute", "--promotion"};
        command.insert(command.end(), operation.begin(), operation.end());
        if (const Outcome outcome = run_program(command, Seconds(20)); outcome.status != 0)
            remark("cannot set the promotion score: " + join(split(outcome.output, '\n'), "; "));
    } catch (const Error &error) {
        remark(error.what());
    }

    Machine machine_;
    std::string file_ = parameter("config", kClusterConfig);
    bool promotable_ = is_promotable();
    Config config_;
};

} // namespace
} // namespace strait

int main(int argc, char **argv) try {
    return static_cast<int>(strait::Agent().run(argc == 2 ? argv[1] : ""));
} catch (const std::exception &error) {
    return static_cast<int>(strait::fail(strait::Status::Failed, error.what()));
}
