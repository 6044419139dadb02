// SPDX-License-Identifier: GPL-2.0
// export.
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/rdma.hpp"
#include "straitctl/binding.hpp"
#include "straitctl/edit.hpp"
#include "straitctl/output.hpp"

namespace strait {
namespace {

// Not one that comes from the disk's contents, which are the initiator's to change.
bool is_lasting(const fs::path &path) {
    const std::string text = path;
    for (const char *prefix : {"/dev/disk/by-id/", "/dev/disk/by-path/", "/dev/disk/by-partuuid/",
                               "/dev/mapper/", "/dev/md/", "/dev/zvol/"})
        if (text.starts_with(prefix))
            return !text.starts_with("/dev/disk/by-id/lvm-pv-uuid-");
    return false;
}

// The kernel's names, such as /dev/sdb, can pass to another disk at the next boot.
std::string lasting_path(const std::string &given) {
    const fs::path path = fs::absolute(given).lexically_normal();
    if (!device_number(path) || is_lasting(path))
        return path;
    for (const auto &[folder, prefix] : {std::pair{"by-id", "wwn-"},
                                         {"by-id", "nvme-eui."},
                                         {"by-id", "dm-uuid-"},
                                         {"by-id", "md-uuid-"},
                                         {"by-id", ""},
                                         {"by-partuuid", ""},
                                         {"by-path", ""}})
        for (const std::string &name : list_names(fs::path("/dev/disk") / folder, prefix))
            if (const fs::path link = fs::path("/dev/disk") / folder / name;
                is_lasting(link) && is_disk_path(link.string()) && is_same_storage(link, path))
                return link;
    remark(
        fmt::format("{} has no lasting name in /dev/disk, and may be another disk after a reboot",
                    path.string()));
    return path;
}

// Under the naming authority that LIO's own tools use.
std::string own_iscsi_name() {
    std::array<char, 256> buffer{};
    gethostname(buffer.data(), buffer.size() - 1);
    std::string host = lower(buffer.data());
    std::erase_if(host,
                  [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; });
    return fmt::format("iqn.2003-01.org.linux-iscsi.{}:strait", host.empty() ? "host" : host);
}

class Exporter {
  public:
    Exporter(const Context &context, const ExportOptions &options)
        : machine_(&context.machine), options_(&options), edit_(context, options.dry_run),
          running_(read_running(context.machine).config),
          ports_(list_ports(context.machine.adapters())) {}

    Applied carry_out() {
        sort_initiators();
        if (ports_.empty())
            throw Error("this machine has no RDMA port; see 'rdma link'");
        if (!options_->dry_run)
            machine_->load_module("rdma_ucm");
        add_disk();
        if (options_->srp)
            add_srp();
        if (options_->iser)
            add_iser();
        return edit_.carry_out();
    }

    [[nodiscard]] const std::string &disk() const { return disk_; }

    // One for each way in.
    [[nodiscard]] Words commands() const {
        Words commands;
        const Config config = edit_.after();
        for (const std::string &key : targets_) {
            const Target &target = config.targets.at(key);
            for (const std::string &way :
                 target.protocol == Protocol::Srp ? srp_ways(target) : iser_ways(target))
                commands.push_back(fmt::format(
                    "straitctl connect {}{}", way,
                    options_->sessions > 1 ? fmt::format(" --sessions {}", options_->sessions)
                                           : ""));
        }
        return commands;
    }

  private:
    void sort_initiators() {
        if (!options_->srp && !options_->iser)
            throw Error("say --srp, --iser or both");
        if (!options_->iser && (!options_->chap.user.empty() || !options_->addresses.empty() ||
                                !options_->target.empty()))
            throw Error("--chap-user, --address and --target go with --iser");
        if (!options_->srp && !options_->ports.empty())
            throw Error("--port goes with --srp; iSER takes --address");
        for (const std::string &given : options_->allow) {
            if (const auto name = parse_iscsi_name(given); name && options_->iser)
                initiators_[Protocol::Iser].insert(*name);
            else if (const auto id = parse_port_id(given); id && options_->srp)
                add_port_ids(*id);
            else
                throw Error("--allow must be {}, not '{}'; 'straitctl id' on the initiator prints "
                            "its names",
                            describe_initiators(options_->srp ? Protocol::Srp : Protocol::Iser),
                            given);
        }
        for (const auto &[wanted, protocol] :
             {std::pair{options_->srp, Protocol::Srp}, {options_->iser, Protocol::Iser}})
            if (wanted && initiators_[protocol].empty())
                throw Error("--{} needs an --allow with {}", name_of(protocol),
                            describe_initiators(protocol));
    }

    // A further session counts initiator_ext up. What starts with fe80 is more likely a GID than a
    // port ID, and either way the same port.
    void add_port_ids(WideId id) {
        initiators_[Protocol::Srp].insert(id.name());
        const std::uint64_t first = id.high >> 48U == 0xfe80 ? 0 : id.high;
        for (unsigned session = 0; session < options_->sessions; session++)
            initiators_[Protocol::Srp].insert(WideId{first + session, id.low}.name());
    }

    void add_disk() {
        const std::string &device = options_->device;
        if (const auto known = disk_at(edit_.before, device)) {
            disk_ = *known;
            if (!options_->name.empty() && options_->name != disk_)
                throw Error("{} is exported as {} already", device, disk_);
            return;
        }
        if (!device_number(device) && !fs::is_regular_file(device))
            throw Error("{} is no block device and no file", device);
        if (const auto holder = disk_at(running_, device))
            throw Error("{} is in use as the backstore {}", device, *holder);
        if (device_number(device) && is_busy(device))
            throw Error(
                "{} is in use: it or one of its partitions is mounted, or part of another device",
                device);

        disk_ = options_->name.empty() ? fs::path(device).filename().string() : options_->name;
        if (!is_disk_name(disk_))
            throw Error(
                "'{}' cannot name a disk; give a --name without a slash or a dot at its start",
                disk_);
        if (edit_.before.disks.contains(disk_) || running_.disks.contains(disk_))
            throw Error("another disk is called {} already; choose a --name", disk_);
        Disk disk;
        disk.type = device_number(device) ? DiskType::Block : DiskType::File;
        disk.path = lasting_path(device);
        disk.serial = random_serial();
        if (!is_disk_path(disk.path))
            throw Error("LIO cannot take the path '{}': it is too long, or has a comma or a "
                        "control character",
                        disk.path);
        edit_.text += format_disk(disk_, disk);
    }

    [[nodiscard]] unsigned choose_lun(const std::string &key) const {
        std::set<unsigned> taken;
        for (const Config *config : {&edit_.before, &running_}) {
            const auto found = config->targets.find(key);
            if (found == config->targets.end())
                continue;
            for (const auto &[number, disk] : found->second.luns) {
                if (disk == disk_)
                    return number;
                taken.insert(number);
            }
            for (const auto &[initiator, acl] : found->second.acls)
                for (const auto &[seen_as, mapping] : acl.mappings)
                    taken.insert(seen_as);
        }
        unsigned lun = 0;
        while (taken.contains(lun))
            lun++;
        return lun;
    }

    [[nodiscard]] std::optional<Mapping>
    known_mapping(const Target &target, const std::string &initiator, unsigned lun) const {
        const auto known = edit_.before.targets.find(target.key());
        if (known != edit_.before.targets.end() && known->second.acls.contains(initiator))
            for (const auto &[seen_as, mapping] : known->second.acls.at(initiator).mappings)
                if (mapping.lun == lun)
                    return mapping;
        return std::nullopt;
    }

    // Taking somebody's target over would change its portals and who must authenticate, or enable
    // it.
    void check_target(const Target &target) const {
        const auto known = edit_.before.targets.find(target.key());
        const auto running = running_.targets.find(target.key());
        if (known == edit_.before.targets.end() && running != running_.targets.end() &&
            (target.protocol == Protocol::Iser || !running->second.enabled))
            throw Error("{} is running, but is not in the configuration; add it as 'straitctl "
                        "dump' describes it, or use another",
                        target.title());
    }

    void add_export(Target &target) {
        check_target(target);
        const unsigned lun = choose_lun(target.key());
        target.luns[lun] = disk_;
        for (const std::string &initiator : initiators_[target.protocol]) {
            const auto known = known_mapping(target, initiator, lun);
            if (!known)
                target.acls[initiator].mappings[lun] = {lun, options_->read_only};
            else if (known->read_only != options_->read_only &&
                     !edit_.before.disks.at(disk_).options.contains("read_only"))
                throw Error("{} has {} {} already; change that in the file", initiator, disk_,
                            known->read_only ? "read-only" : "writable");
        }
        if (!target.acls.empty())
            edit_.text += format_exports(disk_, target);
        targets_.push_back(target.key());
    }

    [[nodiscard]] static bool is_called(const Port &port, const std::string &name) {
        const auto id = parse_wide_id(name);
        return name == port.name() || name == port.adapter ||
               (id && id->port_key() == port.gid.port_key());
    }

    void add_srp() {
        for (const std::string &name : options_->ports) {
            if (std::ranges::none_of(ports_,
                                     [&](const Port &port) { return is_called(port, name); })) {
                Words known;
                std::ranges::transform(ports_, std::back_inserter(known), &Port::name);
                throw Error("there is no RDMA port '{}'; there are {}", name, join(known));
            }
        }
        // The module's own choice follows the order in which the adapters come up.
        const auto node = parse_wide_id(
            read_value(machine_->adapters() / ports_.front().adapter / "node_guid").value_or(""));
        if (const std::uint64_t guid = read_service_guid(*machine_).value_or(node ? node->low : 0);
            guid != 0 && !has_key(edit_.text, {"srp"}))
            edit_.text += fmt::format("\n[srp]\nservice_guid = \"0x{:016x}\"\n", guid);

        for (const Port &port : ports_) {
            const auto names_it = [&](const std::string &name) { return is_called(port, name); };
            if (port.gid.port_key() == 0 ||
                (!options_->ports.empty() && std::ranges::none_of(options_->ports, names_it)))
                continue;
            Target target = *parse_target(port.gid.name());
            add_export(target);
        }
        if (targets_.empty())
            throw Error("no RDMA port has a GID yet; see 'straitctl doctor'");
    }

    [[nodiscard]] Target choose_iser_target() const {
        std::string title = options_->target;
        for (const auto &[key, target] : edit_.before.targets)
            if (title.empty() && target.protocol == Protocol::Iser)
                title = target.title();
        const auto target = parse_target(title.empty() ? own_iscsi_name() : title);
        if (!target || target->protocol != Protocol::Iser)
            throw Error(
                "--target must be an iSCSI name like iqn.2026-01.org.example:target, not '{}'",
                title);
        return *target;
    }

    void add_portals(Target &target) {
        for (const std::string &given : options_->addresses) {
            const auto endpoint = parse_endpoint(given, kIscsiPort);
            if (!endpoint)
                throw Error("--address must be an IP address with an optional port, not '{}'",
                            given);
            if (!endpoint->is_wildcard() && can_ask_rdma_cm() &&
                !port_with_address(endpoint->address))
                throw Error("no RDMA port has the address {}", endpoint->address);
            target.portals[endpoint->name()] = {};
        }
        const auto known = edit_.before.targets.find(target.key());
        for (const auto &[address, portal] : target.portals)
            if (known != edit_.before.targets.end() && !known->second.portals.contains(address))
                throw Error(
                    "{} has other portals than {}; change them in the file, or name a new --target",
                    target.title(), address);
        if (known == edit_.before.targets.end() && !target.portals.empty())
            edit_.text += format_target(target, Secrets::Shown);
    }

    void add_chap(Target &target) {
        const Settings chap{{"chap_user", options_->chap.user},
                            {"chap_secret", read_secret(options_->chap)}};
        for (const std::string &initiator : initiators_[Protocol::Iser]) {
            target.acls[initiator].settings = chap;
            if (!has_key(edit_.text, {"targets", target.title(), "initiators", initiator}))
                edit_.text += format_acl(target, initiator, Secrets::Shown);
            else if (!std::ranges::includes(
                         edit_.before.targets.at(target.key()).acls.at(initiator).settings, chap))
                throw Error("the file has other settings for {} already; change its CHAP there",
                            initiator);
        }
    }

    void add_iser() {
        Target target = choose_iser_target();
        add_portals(target);
        add_export(target);
        if (!options_->chap.user.empty())
            add_chap(target);

        const Target result = edit_.after().targets.at(target.key());
        const auto insists = result.settings.find("authentication");
        for (const std::string &initiator : initiators_[Protocol::Iser])
            if (insists != result.settings.end() && insists->second == "1" &&
                result.acls.at(initiator).settings.empty())
                throw Error("{} insists on CHAP; give --chap-user and --chap-secret-file",
                            target.title());
    }

    [[nodiscard]] static std::string host_word(const Endpoint &endpoint, std::uint16_t usual_port) {
        return shell_word(endpoint.port == usual_port ? endpoint.address : endpoint.name());
    }

    [[nodiscard]] Words srp_ways(const Target &target) const {
        const std::string rest = fmt::format(
            " --srp --guid 0x{:016x}",
            read_service_guid(*machine_).value_or(edit_.after().service_guid.value_or(0)));
        const auto tcp_port = static_cast<std::uint16_t>(
            options_->dry_run
                ? kSrpPort
                : read_number(fabric_settings_folder(*machine_, Protocol::Srp) / "rdma_cm_port"));
        Words ways;
        for (const Port &port : ports_) {
            if (!is_called(port, target.name))
                continue;
            if (port.infiniband)
                ways.push_back(port.gid.name() + rest);
            else if (const Words addresses = addresses_of(port);
                     !addresses.empty() && tcp_port != 0)
                ways.push_back(host_word({addresses.front(), tcp_port}, kSrpPort) + rest);
        }
        return ways;
    }

    [[nodiscard]] Words iser_ways(const Target &target) const {
        std::string rest = " --iser --target " + shell_word(target.name);
        if (!options_->chap.user.empty())
            rest += fmt::format(" --chap-user {} --chap-secret-file FILE",
                                shell_word(options_->chap.user));
        Words ways;
        for (const auto &[name, portal] : target.portals) {
            const Endpoint endpoint = *parse_endpoint(name, kIscsiPort);
            if (portal.iser && !endpoint.is_wildcard())
                ways.push_back(host_word(endpoint, kIscsiPort) + rest);
            if (!portal.iser || !endpoint.is_wildcard())
                continue;
            for (const Port &port : ports_) {
                Words addresses = addresses_of(port);
                std::erase_if(addresses, [&](const std::string &address) {
                    return Endpoint{address, 0}.is_ipv6() != endpoint.is_ipv6();
                });
                if (!addresses.empty())
                    ways.push_back(host_word({addresses.front(), endpoint.port}, kIscsiPort) +
                                   rest);
            }
        }
        return ways;
    }

    const Machine *machine_;
    const ExportOptions *options_;
    Edit edit_;
    Config running_;
    std::vector<Port> ports_;
    std::map<Protocol, std::set<std::string>> initiators_;
    std::string disk_;
    Words targets_; // keys
};

} // namespace

std::string read_secret(const Chap &chap) {
    const std::string text = read_file(chap.secret_file);
    const Spec &spec = *find_spec(iser_acl_schema(), "chap_secret");
    std::string secret = text.substr(0, text.find_first_of("\r\n"));
    if (secret.starts_with("\xef\xbb\xbf"))
        secret.erase(0, 3);
    if (secret.empty() || secret == kHidden || !spec.accept(secret) || !spec.accept(chap.user))
        throw Error("the CHAP user, and the secret in {}, must each be {}", chap.secret_file,
                    spec.describe_accepted());
    return secret;
}

int run_export(const Context &context, const ExportOptions &options) {
    Exporter exporter(context, options);
    const Applied applied = exporter.carry_out();
    const Words commands = exporter.commands();
    if (context.json) {
        Json result = to_json(applied, options.dry_run);
        result["disk"] = exporter.disk();
        result["commands"] = commands;
        print_json(result);
        return 0;
    }

    print_applied(applied, options.dry_run);
    if (commands.empty())
        remark("no RDMA port has an IP address yet, so there is no way in");
    else
        print_text(fmt::format("\nOn the initiator, run{}:\n  {}\n",
                               commands.size() > 1 ? " any of" : "", join(commands, "\n  ")));
    return 0;
}

} // namespace strait
