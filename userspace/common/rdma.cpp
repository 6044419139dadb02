// SPDX-License-Identifier: GPL-2.0
#include "common/rdma.hpp"

#include <ifaddrs.h>
#include <netdb.h>

#include <algorithm>
#include <array>

#include "common/verbs.hpp"

namespace strait {
namespace {

constexpr int kResolveTimeoutMs = 5000;

// Without an event channel, its calls wait for their result.
Id create_id() {
    rdma_cm_id *id = nullptr;
    const bool made = present("/sys/class/misc/rdma_cm") &&
                      rdma_create_id(nullptr, &id, nullptr, RDMA_PS_TCP) == 0;
    return Id(made ? id : nullptr);
}

Words local_addresses() {
    ifaddrs *first = nullptr;
    if (getifaddrs(&first) != 0)
        throw SystemError("list the addresses", errno);
    const Owned<ifaddrs, freeifaddrs> owner(first);

    Words addresses;
    for (const ifaddrs *entry = first; entry != nullptr; entry = entry->ifa_next) {
        std::array<char, NI_MAXHOST> text{};
        if (entry->ifa_addr != nullptr &&
            getnameinfo(entry->ifa_addr, sizeof(sockaddr_in6), text.data(), text.size(), nullptr, 0,
                        NI_NUMERICHOST) == 0)
            addresses.emplace_back(text.data());
    }
    std::ranges::stable_partition(
        addresses, [](const std::string &text) { return text.find(':') == std::string::npos; });
    return addresses;
}

} // namespace

std::vector<Port> list_ports(const fs::path &devices) {
    std::vector<Port> ports;
    for (const std::string &adapter : list_names(devices)) {
        for (const std::string &number : list_names(devices / adapter / "ports")) {
            const fs::path folder = devices / adapter / "ports" / number;
            const auto value = [&](const char *file) {
                return read_value(folder / file).value_or("");
            };
            ports.push_back({adapter, static_cast<unsigned>(parse_unsigned(number).value_or(0)),
                             parse_wide_id(value("gids/0")).value_or(WideId{}),
                             lower(between(value("state"), ": ", "\n").value_or("unknown")),
                             value("link_layer") == "InfiniBand", value("rate"), folder});
        }
    }
    return ports;
}

std::map<std::string, double> read_port_counters(const fs::path &devices) {
    std::map<std::string, double> counters;
    for (const Port &port : list_ports(devices))
        for (const char *group : {"counters", "hw_counters"})
            for (const std::string &name : list_names(port.folder / group))
                counters[port.name() + "/" + name] =
                    static_cast<double>(read_number(port.folder / group / name));
    return counters;
}

bool counts_trouble(std::string_view counter) {
    return std::ranges::any_of(
        std::array{"_err", "discard", "dropped", "out_of_", "retry", "retrans", "rnr", "duplicate",
                   "link_downed", "cnp_", "ecn_marked"},
        [&](const char *sign) { return counter.find(sign) != std::string::npos; });
}

std::optional<std::uint16_t> parse_pkey(const std::string &text) {
    const auto pkey = parse_unsigned(lower(text).starts_with("0x") ? text.substr(2) : text, 16);
    if (!pkey || *pkey > UINT16_MAX)
        return std::nullopt;
    return static_cast<std::uint16_t>(*pkey);
}

std::set<std::uint16_t> partitions_of(const Port &port) {
    std::set<std::uint16_t> partitions;
    for (const std::string &index : list_names(port.folder / "pkeys"))
        if (const auto pkey = parse_pkey(read_value(port.folder / "pkeys" / index).value_or("")))
            partitions.insert(*pkey & kDefaultPartition);
    partitions.erase(0);
    return partitions;
}

bool can_ask_rdma_cm() {
    return create_id() != nullptr;
}

std::optional<std::string> port_with_address(const std::string &address) {
    const auto id = create_id();
    sockaddr_storage local = socket_address({address, 0});
    if (!id || rdma_bind_addr(id.get(), reinterpret_cast<sockaddr *>(&local)) != 0 ||
        id->verbs == nullptr)
        return std::nullopt;
    return port_of(*id);
}

Words addresses_of(const Port &port) {
    Words addresses = local_addresses();
    std::erase_if(addresses, [&](const std::string &address) {
        return address.starts_with("fe80:") || address.starts_with("127.") || address == "::1" ||
               port_with_address(address) != port.name();
    });
    return addresses;
}

std::string port_towards(const Endpoint &peer) {
    const auto id = create_id();
    if (!id)
        throw Error("this machine has no RDMA adapter that librdmacm can use; see 'rdma link', "
                    "and install ibverbs-providers");
    sockaddr_storage remote = socket_address({peer.address, 0});
    if (rdma_resolve_addr(id.get(), nullptr, reinterpret_cast<sockaddr *>(&remote),
                          kResolveTimeoutMs) != 0)
        throw SystemError(fmt::format("reach {} through an RDMA port", peer.address), errno);
    return port_of(*id);
}

std::optional<Mtu> mtu_of(const Port &port) {
    if (!can_ask_rdma_cm())
        return std::nullopt;
    const Owned<ibv_context *, rdma_free_devices> contexts(rdma_get_devices(nullptr));
    for (ibv_context *const *context = contexts.get(); context != nullptr && *context != nullptr;
         context++) {
        ibv_port_attr attr{};
        if (port.adapter == ibv_get_device_name((*context)->device) &&
            ibv_query_port(*context, static_cast<std::uint8_t>(port.number), &attr) == 0)
            return Mtu{128U << static_cast<unsigned>(attr.active_mtu),
                       128U << static_cast<unsigned>(attr.max_mtu)};
    }
    return std::nullopt;
}

} // namespace strait
