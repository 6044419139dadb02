// SPDX-License-Identifier: GPL-2.0
#include "straitctl/sessions.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "straitctl/running.hpp"

namespace strait {
namespace {

std::optional<Refusal> parse_message(const std::string &message) {
    const auto field = [&](std::string_view before, std::string_view after) {
        return between(message, before, after).value_or("");
    };
    for (const Protocol protocol : {Protocol::Srp, Protocol::Iser}) {
        if (!message.starts_with(fmt::format("strait_{}: refused login of ", name_of(protocol))))
            continue;
        const std::string cause = between(field(" at ", "\n"), ": ", "\n").value_or("");
        return Refusal{protocol, field("login of ", " "), field(" at ", ": "), cause,
                       cause.starts_with("no ACL matches")};
    }
    if (message.starts_with("iSCSI Initiator Node: ") &&
        message.find(" is not authorized") != std::string::npos)
        return Refusal{Protocol::Iser, field("Node: ", " is not authorized"), "", "no ACL matches",
                       true};
    return std::nullopt;
}

// LIO shows this index only while the ACL has a session. An ACL without LUNs has none to show.
bool has_session(const fs::path &folder, const Acl &acl) {
    if (acl.mappings.empty())
        return read_value(folder / "info").value_or("").starts_with("InitiatorName: ");
    return read_value(folder / fmt::format("lun_{}", acl.mappings.begin()->first) /
                      "statistics/scsi_att_intr_port/indx")
        .has_value();
}

void add_channels(Login &login, const Session &session) {
    for (const std::string &channel : session.channels) {
        const auto value = [&](const char *file) {
            return read_value(session.folder / channel / file).value_or("");
        };
        login.by_ib_cm = value("connection_manager") == "ib_cm";
        if (const auto local = parse_endpoint(value("local"), 0))
            login.addresses.push_back(*local);
    }
}

} // namespace

bool Login::may_use(const std::string &portal) const {
    const Endpoint listener = *parse_endpoint(portal, kIscsiPort);
    return addresses.empty() || std::ranges::any_of(addresses, [&](const Endpoint &local) {
               return local.port == listener.port &&
                      (listener.is_wildcard() || local.address == listener.address);
           });
}

Logins read_logins(const Machine &machine, const Config &running) {
    Logins logins;
    for (const auto &[key, target] : running.targets) {
        const fs::path folder = folder_of(machine, target);
        for (const auto &[initiator, acl] : target.acls)
            if (has_session(folder / "acls" / initiator, acl))
                logins[{key, initiator}];
        // A NUL follows each line.
        if (const fs::path dynamic = folder / "dynamic_sessions"; present(dynamic))
            for (const std::string &line : split(read_file(dynamic), '\0'))
                if (!line.empty())
                    logins[{key, line.substr(0, line.find('\n'))}];
    }
    for (const Session &session : read_sessions(machine))
        if (const Target *target = target_of(running, session))
            add_channels(logins[{target->key(), session.acl}], session);
    return logins;
}

Words logins_without_acl(const Logins &logins, const Target &target) {
    Words initiators;
    const std::string key = target.key();
    for (const auto &[who, login] : logins)
        if (who.first == key && !target.acls.contains(who.second))
            initiators.push_back(who.second);
    return initiators;
}

std::vector<Session> read_sessions(const Machine &machine) {
    std::vector<Session> sessions;
    for (const std::string &id : list_names(machine.strait() / "sessions")) {
        const fs::path folder = machine.strait() / "sessions" / id;
        const auto protocol = read_value(folder / "protocol");
        // It may have ended meanwhile.
        if (!protocol)
            continue;
        sessions.push_back(
            {parse_unsigned(id).value_or(0), protocol == "srp" ? Protocol::Srp : Protocol::Iser,
             read_value(folder / "initiator").value_or(""),
             read_value(folder / "target").value_or(""), read_value(folder / "acl").value_or(""),
             folder, list_names(folder, "channel")});
    }
    return sessions;
}

const Target *target_of(const Config &config, const Session &session) {
    // An iSER target is "name,t,0x0001".
    const std::string name = session.target.substr(0, session.target.find(','));
    const auto tag =
        parse_unsigned(between(session.target, ",t,0x", "\n").value_or("1"), 16).value_or(1);
    const auto target = parse_target(name, tag);
    const auto found = target ? config.targets.find(target->key()) : config.targets.end();
    return found == config.targets.end() ? nullptr : &found->second;
}

const Acl *acl_of(const Config &config, const Session &session) {
    const Target *target = target_of(config, session);
    return target != nullptr && target->acls.contains(session.acl) ? &target->acls.at(session.acl)
                                                                   : nullptr;
}

// In demo mode, an initiator without an ACL sees each LUN under the target's own number.
std::optional<unsigned> lun_behind(const Machine &machine, const Target &target,
                                   const std::string &acl, std::uint64_t seen_as) {
    const auto number = static_cast<unsigned>(seen_as);
    std::optional<unsigned> lun;
    if (const auto known = target.acls.find(acl); known == target.acls.end()) {
        if (read_number(folder_of(machine, target) / "attrib/generate_node_acls") != 0)
            lun = number;
    } else if (known->second.mappings.contains(number)) {
        lun = known->second.mappings.at(number).lun;
    }
    return number == seen_as && lun && target.luns.contains(*lun) ? lun : std::nullopt;
}

std::vector<Refusal> parse_refusals(const Words &records) {
    std::vector<Refusal> refusals;
    for (const std::string &record : records) {
        // "priority,sequence,time,flags;message". From priority 8 on, it is not the kernel's.
        const Words header = split(record.substr(0, record.find(';')), ',');
        auto refusal = parse_message(between(record, ";", "\n").value_or(""));
        if (!refusal || header.size() < 3 || parse_unsigned(header[0]).value_or(8) >= 8)
            continue;
        refusal->microseconds = parse_unsigned(header[2]).value_or(0);
        if (const auto earlier =
                std::ranges::find(refusals, refusal->initiator, &Refusal::initiator);
            earlier != refusals.end()) {
            refusal->count += earlier->count;
            refusals.erase(earlier);
        }
        refusals.push_back(*refusal);
    }
    return refusals;
}

std::vector<Refusal> read_refusals(const Machine &machine) {
    const Descriptor log(
        open((machine.root / "dev/kmsg").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!log)
        return {};
    // As dmesg does, from where the log was last cleared.
    lseek(log.get(), 0, SEEK_DATA);
    Words records;
    std::array<char, 8192> record{};
    for (ssize_t got = 0;
         (got = read(log.get(), record.data(), record.size())) > 0 || (got < 0 && errno == EPIPE);)
        if (got > 0)
            records.emplace_back(record.data(), static_cast<std::size_t>(got));
    return parse_refusals(records);
}

} // namespace strait
