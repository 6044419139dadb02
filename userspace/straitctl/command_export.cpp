// SPDX-License-Identifier: GPL-2.0
// export.
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/rdma.hpp"
#include "straitctl/binding.hpp"
#include "straitctl/drivers.hpp"
#include "straitctl/edit.hpp"
#include "straitctl/lun_numbers.hpp"
#include "straitctl/output.hpp"
#include "straitctl/ways_in.hpp"

namespace strait {
namespace {

// With colons it is a GID, whatever its subnet, unless it starts as a small initiator_ext does.
std::optional<WideId> parse_allowed_port(const std::string &given) {
    std::optional<WideId> id = parse_port_id(given);
    const std::optional<WideId> gid = parse_wide_id(given);
    if (!id || given.find(':') == std::string::npos)
        return id;
    // RoCE makes further GIDs of a port's IP addresses, and those do not hold its GUID.
    if (gid->holds_ipv4_address() || (gid->has_prefix() && gid->low >> 40U == 0))
        throw Error("'{}' is an IP address, and SRP knows an initiator by its port's GUID; "
                    "'straitctl id' on the initiator prints its names",
                    given);
    if (id->has_prefix())
        id->high = 0;
    return id;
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
        : machine_(&context.machine), options_(&options), edit_(context, options),
          running_(read_running(context.machine).config), history_(load_history(context.machine)),
          ports_(list_ports(context.machine.adapters())) {}

    Applied carry_out() {
        sort_initiators();
        if (ports_.empty())
            throw Error("this machine has no RDMA port; see 'rdma link'");
        if (!options_->dry_run)
            machine_->load_module("rdma_ucm");
        add_disk();
        edit_.request.disk = name_;
        edit_.request.lun_chosen = options_->lun.has_value();
        // An export removes nothing, so only --force needs a plan of the file as it was.
        if (!options_->force)
            edit_.request.previous.reset();
        if (options_->srp)
            add_srp();
        if (options_->iser)
            add_iser();
        return edit_.carry_out();
    }

    [[nodiscard]] const Request &request() const { return edit_.request; }
    [[nodiscard]] const Disk &disk() const { return disk_; }
    [[nodiscard]] const Json &mappings() const { return mappings_; }

    // One for each way in.
    [[nodiscard]] Words commands() const {
        Words commands;
        const Config config = edit_.after();
        for (const std::string &key : targets_)
            for (const std::string &way :
                 ways_into(*machine_, config, config.targets.at(key), *options_))
                commands.push_back("straitctl connect " + way);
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
            else if (const auto id = options_->srp ? parse_allowed_port(given) : std::nullopt)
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

    // The stock srp_daemon service gives the GUID of the target's port as its initiator_ext.
    [[nodiscard]] std::set<std::string> initiators_of(const Target &target) const {
        std::set<std::string> names = initiators_.at(target.protocol);
        if (target.protocol == Protocol::Srp)
            for (const std::string &name : initiators_.at(Protocol::Srp))
                if (const WideId id = *parse_wide_id(name); id.high == 0 && id.low != 0)
                    names.insert(WideId{parse_wide_id(target.name)->low, id.low}.name());
        return names;
    }

    void take_known_disk(const std::string &name) {
        name_ = name;
        if (!options_->name.empty() && options_->name != name_)
            throw Error("{} is exported as {} already", options_->device, name_);
        // For the serial number that it has if the file gives none.
        Config bound;
        bound.disks[name_] = edit_.before.disks.at(name_);
        bind_to_machine(*machine_, bound, {running_, {}, {}});
        disk_ = bound.disks.at(name_);
        if (!options_->serial.empty() && options_->serial != disk_.serial)
            throw Error("{} has the serial number '{}' already; change that in the file", name_,
                        disk_.serial);
    }

    // A disk that has been exported before is the same to its initiators again.
    void choose_identity() {
        const Medium medium = medium_of(*machine_, name_, disk_);
        const auto is_in_use = [&](const std::string &serial) {
            const auto has_it = [&](const auto &disk) { return disk.second.serial == serial; };
            return std::ranges::any_of(running_.disks, has_it) ||
                   std::ranges::any_of(edit_.before.disks, has_it);
        };
        const std::string earlier = history_.serial_of(medium);
        disk_.serial = options_->serial.empty() && !is_in_use(earlier) ? earlier : options_->serial;
        if (!options_->serial.empty() && (!is_serial(disk_.serial) || is_in_use(disk_.serial)))
            throw Error("--serial must be 1 to 250 printable ASCII characters that no other disk "
                        "has, unlike '{}'",
                        disk_.serial);
        if (const auto known = history_.disks.find(disk_.serial);
            known != history_.disks.end() && known->second.block_size_chosen)
            disk_.settings["block_size"] = known->second.block_size;
        if (!disk_.serial.empty())
            return;

        disk_.serial = random_serial();
        for (const auto &[serial, known] : history_.disks)
            if (!known.superseded && known.medium.path == disk_.path && !is_in_use(serial))
                remark(fmt::format("{} may not be the disk that was there before, so it gets a new "
                                   "WWN; that one had --serial {}",
                                   disk_.path, shell_word(serial)));
    }

    void choose_path() {
        const fs::path given = fs::absolute(options_->device).lexically_normal();
        const auto lasting = lasting_path(given);
        if (!lasting)
            remark(fmt::format(
                "{} has no lasting name in /dev/disk, and may be another disk after a reboot",
                given.string()));
        disk_.path = lasting.value_or(given);
        if (!is_disk_path(disk_.path))
            throw Error("LIO cannot take the path '{}': it is too long, or has a comma or a "
                        "control character",
                        disk_.path);
    }

    void add_disk() {
        const std::string &device = options_->device;
        if (const auto known = disk_at(edit_.before, device))
            return take_known_disk(*known);
        if (!device_number(device) && !fs::is_regular_file(device))
            throw Error("{} is no block device and no file", device);
        if (const auto holder = disk_at(running_, device))
            throw Error("{} is in use as the backstore {}", device, *holder);
        if (device_number(device) && is_busy(device))
            throw Error(
                "{} is in use: it or one of its partitions is mounted, or part of another device",
                device);

        name_ = options_->name.empty() ? fs::path(device).filename().string() : options_->name;
        if (!is_disk_name(name_))
            throw Error(
                "'{}' cannot name a disk; give a --name without a slash or a dot at its start",
                name_);
        if (edit_.before.disks.contains(name_) || running_.disks.contains(name_))
            throw Error("another disk is called {} already; choose a --name", name_);
        disk_.type = device_number(device) ? DiskType::Block : DiskType::File;
        choose_path();
        choose_identity();
        edit_.text += format_disk(name_, disk_);
    }

    // With the number that the initiator sees.
    [[nodiscard]] std::optional<std::pair<unsigned, Mapping>>
    known_mapping(const Target &target, const std::string &initiator) const {
        const auto known = edit_.before.targets.find(target.key());
        if (known != edit_.before.targets.end() && known->second.acls.contains(initiator))
            for (const auto &entry : known->second.acls.at(initiator).mappings)
                if (known->second.luns.at(*entry.second.lun) == name_)
                    return entry;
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

    void check_known_mapping(const std::string &initiator, unsigned seen_as, bool read_only) const {
        if (read_only != options_->read_only && !disk_.options.contains("read_only"))
            throw Error("{} has {} {} already; change that in the file", initiator, name_,
                        read_only ? "read-only" : "writable");
        if (options_->lun.value_or(seen_as) != seen_as)
            throw Error("{} has {} as LUN {} already; change that in the file", initiator, name_,
                        seen_as);
    }

    void add_export(Target &target) {
        check_target(target);
        const LunNumbers numbers(edit_.before, running_, history_, target, name_, disk_);
        const unsigned lun = numbers.for_target(options_->lun);
        target.luns[lun] = name_;
        for (const std::string &initiator : initiators_of(target)) {
            const auto known = known_mapping(target, initiator);
            const unsigned seen_as =
                known ? known->first : numbers.for_initiator(initiator, lun, options_->lun);
            if (!known)
                target.acls[initiator].mappings[seen_as] = {lun, options_->read_only};
            else if (initiators_.at(target.protocol).contains(initiator))
                check_known_mapping(initiator, seen_as, known->second.read_only);
            mappings_.push_back(
                {{"target", target.title()}, {"initiator", initiator}, {"lun", seen_as}});
        }
        if (!target.acls.empty())
            edit_.text += format_exports(name_, target);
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
        if (const std::uint64_t guid =
                expected_service_guid(*machine_).value_or(node ? node->low : 0);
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
                !has_chap(result.acls.at(initiator).settings))
                throw Error("{} insists on CHAP; give --chap-user and --chap-secret-file",
                            target.title());
    }

    const Machine *machine_;
    const ExportOptions *options_;
    Edit edit_;
    Config running_;
    History history_;
    std::vector<Port> ports_;
    std::map<Protocol, std::set<std::string>> initiators_;
    std::string name_;
    Disk disk_;
    Json mappings_ = Json::array();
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
    const int status = report(applied, exporter.request(), context.json,
                              {{"disk", exporter.request().disk},
                               {"serial", exporter.disk().serial},
                               {"wwn", exporter.disk().wwn()},
                               {"allow", exporter.mappings()},
                               {"commands", commands}});
    if (context.json || status != 0)
        return status;

    if (commands.empty())
        remark("no RDMA port has an IP address yet, so there is no way in");
    else
        print_text(fmt::format("\nOn the initiator, run{}:\n  {}\n",
                               commands.size() > 1 ? " any of" : "", join(commands, "\n  ")));
    return 0;
}

} // namespace strait
