// SPDX-License-Identifier: GPL-2.0
#include "straitctl/ways_in.hpp"

#include "common/rdma.hpp"
#include "straitctl/running.hpp"

namespace strait {
namespace {

std::string host_word(const Endpoint &endpoint, std::uint16_t usual_port) {
    return shell_word(endpoint.port == usual_port ? endpoint.address : endpoint.name());
}

// The default partition needs none, and is all that can be assumed until a manager has come.
Words partition_options(const Port &port) {
    std::set<std::uint16_t> partitions = partitions_of(port);
    Words options;
    if (partitions.empty() || partitions.erase(kDefaultPartition) != 0)
        options.emplace_back();
    for (const std::uint16_t partition : partitions)
        options.push_back(fmt::format(" --pkey {:04x}", partition | kFullMember));
    return options;
}

Words srp_ways(const Machine &machine, const Config &config, const Target &target,
               const ExportOptions &options) {
    const std::string rest =
        fmt::format(" --srp --guid 0x{:016x}",
                    read_service_guid(machine).value_or(config.service_guid.value_or(0)));
    const auto tcp_port = static_cast<std::uint16_t>(
        options.guards.dry_run
            ? kSrpPort
            : read_number(fabric_settings_folder(machine, Protocol::Srp) / "rdma_cm_port"));
    Words ways;
    for (const Port &port : list_ports(machine.adapters())) {
        if (port.gid.port_key() != parse_wide_id(target.name)->port_key())
            continue;
        if (port.infiniband)
            for (const std::string &partition : partition_options(port))
                ways.push_back(fmt::format("{}{}{}", port.gid.name(), rest, partition));
        else if (const Words addresses = addresses_of(port); !addresses.empty() && tcp_port != 0)
            ways.push_back(host_word({addresses.front(), tcp_port}, kSrpPort) + rest);
    }
    return ways;
}

Words iser_ways(const Machine &machine, const Target &target, const ExportOptions &options) {
    std::string rest = " --iser --target " + shell_word(target.name);
    if (!options.chap.user.empty())
        rest +=
            fmt::format(" --chap-user {} --chap-secret-file FILE", shell_word(options.chap.user));
    Words ways;
    for (const auto &[name, portal] : target.portals) {
        const Endpoint endpoint = *parse_endpoint(name, kIscsiPort);
        if (portal.iser && !endpoint.is_wildcard())
            ways.push_back(host_word(endpoint, kIscsiPort) + rest);
        if (!portal.iser || !endpoint.is_wildcard())
            continue;
        for (const Port &port : list_ports(machine.adapters())) {
            Words addresses = addresses_of(port);
            std::erase_if(addresses, [&](const std::string &address) {
                return Endpoint{address, 0}.is_ipv6() != endpoint.is_ipv6();
            });
            // On InfiniBand each may be in another partition.
            if (!port.infiniband && !addresses.empty())
                addresses.resize(1);
            for (const std::string &address : addresses)
                ways.push_back(host_word({address, endpoint.port}, kIscsiPort) + rest);
        }
    }
    return ways;
}

} // namespace

Words ways_into(const Machine &machine, const Config &config, const Target &target,
                const ExportOptions &options) {
    Words ways = target.protocol == Protocol::Srp ? srp_ways(machine, config, target, options)
                                                  : iser_ways(machine, target, options);
    if (options.sessions > 1)
        for (std::string &way : ways)
            way += fmt::format(" --sessions {}", options.sessions);
    return ways;
}

} // namespace strait
