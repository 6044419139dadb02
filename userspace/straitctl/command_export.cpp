// SPDX-License-Identifier: GPL-2.0
// export and allow.
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/rdma.hpp"
#include "straitctl/config_edit.hpp"
#include "straitctl/drivers.hpp"
#include "straitctl/export_disk.hpp"
#include "straitctl/heads.hpp"
#include "straitctl/lun_numbers.hpp"
#include "straitctl/output.hpp"
#include "straitctl/ways_in.hpp"
#include "straitctl/who.hpp"

namespace strait {
namespace {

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
    Exporter(const Context &context, ExportOptions options)
        : machine_(&context.machine), options_(std::move(options)), edit_(context, options_.guards),
          running_(read_running(context.machine).config), history_(load_history(context.machine)),
          ports_(list_ports(context.machine.adapters())) {}

    Applied carry_out() {
        check_options();
        sort_initiators();
        if (ports_.empty())
            throw Error("this machine has no RDMA port; see 'rdma link'");
        if (!options_.guards.dry_run)
            machine_->load_module("rdma_ucm");
        disk_.emplace(edit_, options_, running_, history_);
        name_ = edit_.request.disk = disk_->name();
        edit_.request.lun_chosen = options_.lun.has_value();
        // An export removes nothing, so only --force needs a plan of the file as it was.
        if (!options_.guards.force)
            edit_.request.previous.reset();
        if (options_.changes_access || !edit_.before.heads.empty())
            add_to_known_targets();
        else
            add_targets();
        check_result();

        Applied applied = edit_.carry_out();
        if (!applied.refused)
            disk_->keep();
        return applied;
    }

    [[nodiscard]] const Request &request() const { return edit_.request; }
    [[nodiscard]] const Disk &disk() const { return disk_->disk(); }
    [[nodiscard]] const Json &mappings() const { return mappings_; }

    // One for each way in.
    [[nodiscard]] Words commands() const {
        Words commands;
        Config config = edit_.after();
        narrow_to_own_head(*machine_, config);
        for (const std::string &key : targets_)
            if (config.targets.contains(key))
                for (const std::string &way :
                     ways_into(*machine_, config, config.targets.at(key), options_))
                    commands.push_back("straitctl connect " + way);
        return commands;
    }

  private:
    void check_options() const {
        if (options_.changes_access)
            return;
        if (!options_.srp && !options_.iser)
            throw Error("say --srp, --iser or both");
        if (!options_.iser && (!options_.chap.user.empty() || !options_.addresses.empty() ||
                               !options_.target.empty()))
            throw Error("--chap-user, --address and --target go with --iser");
        if (!options_.srp && !options_.ports.empty())
            throw Error("--port goes with --srp; iSER takes --address");
        if (!edit_.before.heads.empty() &&
            (!options_.ports.empty() || !options_.addresses.empty() || !options_.target.empty()))
            throw Error(
                "a disk goes to the targets that the file gives its heads, so leave --port, "
                "--address and --target out");
    }

    [[nodiscard]] bool is_wanted(Protocol protocol) const {
        return options_.changes_access ||
               (protocol == Protocol::Srp ? options_.srp : options_.iser);
    }

    // Returns false if it is no name of a protocol that is wanted.
    bool add_initiator(const std::string &given) {
        if (const auto name = parse_iscsi_name(given); name && is_wanted(Protocol::Iser))
            initiators_[Protocol::Iser].insert(*name);
        else if (const auto id =
                     is_wanted(Protocol::Srp) ? parse_allowed_port(given) : std::nullopt)
            add_port_ids(*id);
        else
            return false;
        return true;
    }

    void sort_initiators() {
        const Hosts &hosts = edit_.before.hosts;
        for (const std::string &given : options_.allow) {
            const std::string name =
                options_.changes_access ? parse_who(hosts, given) : lower(given);
            if (hosts.has(name)) {
                const std::set<std::string> members = hosts.initiators_of(name);
                (hosts.groups.contains(name) ? named_.groups : named_.initiators)[name] = {
                    members.begin(), members.end()};
                for (const std::string &member : members)
                    add_initiator(member);
            } else if (!add_initiator(given)) {
                throw Error("--allow must be {}, not '{}'; 'straitctl id' on the initiator prints "
                            "its names",
                            describe_initiators(options_.srp ? Protocol::Srp : Protocol::Iser),
                            given);
            }
        }
        for (const Protocol protocol : {Protocol::Srp, Protocol::Iser})
            if (initiators_[protocol].empty() && is_wanted(protocol) && !options_.changes_access)
                throw Error("--{} needs an --allow with {}", name_of(protocol),
                            describe_initiators(protocol));
    }

    // A further session counts initiator_ext up. What starts with fe80 is more likely a GID than a
    // port ID, and either way the same port.
    void add_port_ids(WideId id) {
        initiators_[Protocol::Srp].insert(id.name());
        const std::uint64_t first = id.high >> 48U == 0xfe80 ? 0 : id.high;
        for (unsigned session = 0; session < options_.sessions; session++)
            initiators_[Protocol::Srp].insert(WideId{first + session, id.low}.name());
    }

    // A change of access is also for a port's other values of initiator_ext that have the disk.
    [[nodiscard]] std::set<std::string> acls_at(const Target &target) const {
        std::set<std::string> acls;
        for (const std::string &initiator : initiators_.at(target.protocol)) {
            acls.merge(Hosts().acls_of(initiator, target));
            if (options_.changes_access)
                for (const std::string &acl :
                     acls_meant({}, initiator, edit_.before.targets.at(target.key())))
                    if (known_mapping(target, acl))
                        acls.insert(acl);
        }
        return acls;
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
        if (read_only != options_.read_only && !options_.changes_access &&
            !disk().options.contains("read_only"))
            throw Error("{} has {} {} already; change that with 'straitctl allow'", initiator,
                        name_, read_only ? "read-only" : "writable");
        if (options_.lun.value_or(seen_as) != seen_as)
            throw Error("{} has {} as LUN {} already; change that in the file", initiator, name_,
                        seen_as);
    }

    // The text without the entries of `allow` that the new ones take the place of.
    [[nodiscard]] std::string without_old_entries(const Target &target,
                                                  const std::set<std::string> &acls) const {
        return without_permissions(
            edit_.text, [&](const std::string &disk, const Target &at, const std::string &who) {
                return disk == name_ && at.key() == target.key() &&
                       (named_.has(lower(who)) || acls.contains(parse_initiator(who).value_or("")));
            });
    }

    void add_export(Target &target) {
        check_target(target);
        const LunNumbers numbers(edit_.before, running_, history_, target, name_, disk());
        const unsigned lun = numbers.for_target(options_.lun);
        target.luns[lun] = name_;
        // A name is written even if all that it stands for have the disk, since it may get more.
        const std::string without_names = without_old_entries(target, {});
        const bool has_names = !named_.groups.empty() || !named_.initiators.empty();
        const std::set<std::string> acls = acls_at(target);
        bool changes = has_names && without_names == edit_.text;
        for (const std::string &initiator : acls) {
            const auto known = known_mapping(target, initiator);
            const unsigned seen_as =
                known ? known->first : numbers.for_initiator(initiator, lun, options_.lun);
            if (known && initiators_.at(target.protocol).contains(initiator))
                check_known_mapping(initiator, seen_as, known->second.read_only);
            changes = changes || !known ||
                      (options_.changes_access && known->second.read_only != options_.read_only);
            if (!known || options_.changes_access || known->second.read_only == options_.read_only)
                target.acls[initiator].mappings[seen_as] = {known ? known->second.lun : lun,
                                                            options_.read_only};
            mappings_.push_back(
                {{"target", target.title()}, {"initiator", initiator}, {"lun", seen_as}});
        }
        targets_.push_back(target.key());
        if (!changes)
            return;

        // A member's own entry overrules its group's, and stays.
        if (options_.changes_access)
            edit_.text = named_.groups.empty() ? without_old_entries(target, acls) : without_names;
        else if (!has_names)
            std::erase_if(target.acls,
                          [&](const auto &acl) { return known_mapping(target, acl.first); });
        edit_.text += format_exports(name_, target, named_);
        if (has_names && without_old_entries(target, {}) == edit_.text)
            remark(fmt::format(
                "at {} these initiators have {} under different numbers or terms, so the file "
                "lists each by itself; 'straitctl revoke' takes it from one",
                target.title(), name_));
    }

    // Those that have the disk, or else all that the heads have.
    void add_to_known_targets() {
        for (const auto &[key, known] : edit_.before.targets) {
            const auto is_it = [this](const auto &lun) { return lun.second == name_; };
            if (initiators_.at(known.protocol).empty() ||
                (options_.changes_access && std::ranges::none_of(known.luns, is_it)))
                continue;
            Target target = *parse_target(known.title());
            add_export(target);
            if (target.protocol == Protocol::Iser && !options_.chap.user.empty())
                add_chap(target);
        }
        if (targets_.empty())
            throw Error("{} has no target for {} of these initiators' protocol",
                        edit_.context->file, name_);
    }

    void add_targets() {
        if (options_.srp)
            add_srp();
        if (!options_.iser)
            return;
        Target target = choose_iser_target();
        add_portals(target);
        add_export(target);
        if (!options_.chap.user.empty())
            add_chap(target);
    }

    [[nodiscard]] static bool is_called(const Port &port, const std::string &name) {
        const auto id = parse_wide_id(name);
        return name == port.name() || name == port.adapter ||
               (id && id->port_key() == port.gid.port_key());
    }

    void add_srp() {
        for (const std::string &name : options_.ports) {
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
                (!options_.ports.empty() && std::ranges::none_of(options_.ports, names_it)))
                continue;
            Target target = *parse_target(port.gid.name());
            add_export(target);
        }
        if (targets_.empty())
            throw Error("no RDMA port has a GID yet; see 'straitctl doctor'");
    }

    [[nodiscard]] Target choose_iser_target() const {
        std::string title = options_.target;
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
        for (const std::string &given : options_.addresses) {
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
        const Settings chap{{"chap_user", options_.chap.user},
                            {"chap_secret", read_secret(options_.chap)}};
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

    void check_result() const {
        const Config after = edit_.after();
        for (const Json &entry : mappings_) {
            const Target &target =
                after.targets.at(parse_target(entry.at("target").get<std::string>())->key());
            const std::string initiator = entry.at("initiator");
            const Acl &acl = target.acls.at(initiator);
            if (const auto insists = target.settings.find("authentication");
                insists != target.settings.end() && insists->second == "1" &&
                !has_chap(acl.settings))
                throw Error("{} insists on CHAP; give --chap-user and --chap-secret-file",
                            target.title());
            if (options_.changes_access && options_.read_only &&
                !acl.mappings.at(entry.at("lun")).read_only)
                throw Error("{} may write to {} by an entry of its own; make that read-only first",
                            initiator, name_);
        }
    }

    const Machine *machine_;
    ExportOptions options_;
    Edit edit_;
    Config running_;
    History history_;
    std::vector<Port> ports_;
    std::map<Protocol, std::set<std::string>> initiators_;
    Hosts named_; // those that were given, each with its initiators
    std::string name_;
    std::optional<ExportedDisk> disk_;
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
