// SPDX-License-Identifier: GPL-2.0
#include "straitctl/sessions.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace strait {
namespace {

std::optional<Refusal> parse_message(const std::string &message) {
    const auto field = [&](std::string_view before, std::string_view after) {
        return between(message, before, after).value_or("");
    };
    if (message.starts_with("strait_srp: refused login of ")) {
        const std::string cause = between(field(" at ", "\n"), ": ", "\n").value_or("");
        return Refusal{Protocol::Srp, field("login of ", " "), field(" at ", ": "), cause,
                       cause.starts_with("no ACL matches")};
    }
    if (message.starts_with("iSCSI Initiator Node: ") &&
        message.find(" is not authorized") != std::string::npos)
        return Refusal{Protocol::Iser, field("Node: ", " is not authorized"), "", "no ACL matches",
                       true};
    return std::nullopt;
}

} // namespace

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
    const auto target = parse_target(tag == 1 ? name : fmt::format("{},{}", name, tag));
    const auto found = target ? config.targets.find(target->key()) : config.targets.end();
    return found == config.targets.end() ? nullptr : &found->second;
}

const Acl *acl_of(const Config &config, const Session &session) {
    const Target *target = target_of(config, session);
    return target != nullptr && target->acls.contains(session.acl) ? &target->acls.at(session.acl)
                                                                   : nullptr;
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
