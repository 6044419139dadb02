// SPDX-License-Identifier: GPL-2.0
#include "bench/instructions.hpp"

#include <fnmatch.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace strait::bench {
namespace {

constexpr std::size_t kMostFunctions = 40;
constexpr std::array<const char *, kOwners> kOwnerNames{
    "", "", "", "block", "core", "iscsi", "verbs", "fabric", "daemon", "syscalls"};

// The first that matches. A function of the kernel's own that none matches is its caller's.
const std::vector<std::pair<const char *, Owner>> kRules{
    {"rdma_rxe:*", Owner::SoftNic},
    {"virtio*:*", Owner::SoftNic},
    {"udp_tunnel:*", Owner::SoftNic},
    {":net_rx_action", Owner::SoftNic},
    {":vring_interrupt", Owner::SoftNic},
    // With an adapter, a daemon posts and arms without calling the kernel.
    {"daemon:librxe*", Owner::SoftNic},
    {"ib_uverbs:ib_uverbs_write", Owner::SoftNic},
    {"ib_uverbs:ib_uverbs_ioctl", Owner::SoftNic},
    {"unmapped:", Owner::Other},
    {"9p*:*", Owner::Other},
    {":sysvec_apic_timer_interrupt", Owner::Other},
    {":__sysvec_apic_timer_interrupt", Owner::Other},
    {":do_idle", Owner::Other},
    {":do_syscall_64", Owner::Other},
    {"null_blk:*", Owner::Block},
    {":submit_bio", Owner::Block},
    {":submit_bio_noacct", Owner::Block},
    {":__blk_flush_plug", Owner::Block},
    {":blk_done_softirq", Owner::Block},
    {"target_core_*:*", Owner::Core},
    {"nvmet:*", Owner::Core},
    {"iscsi_target_mod:*", Owner::Iscsi},
    {"ib_core:*", Owner::Verbs},
    {"ib_uverbs:*", Owner::Verbs},
    {"daemon:*", Owner::Daemon},
    {"?*:*", Owner::Fabric}};

// Calls that cost more on a real adapter than their instructions show.
const Facts kEvents{{"rdma_rxe:rxe_post_send", "posts"},
                    {"rdma_rxe:rxe_post_recv", "posts"},
                    {"rdma_rxe:rxe_post_srq_recv", "posts"},
                    {"rdma_rxe:rxe_req_notify_cq", "arms"},
                    {":queue_work_on", "works"},
                    {":get_page_from_freelist", "pages"},
                    {":kfree", "slabs"},
                    {":kmem_cache_free", "slabs"}};

bool is_the_targets(std::size_t owner) {
    return owner >= static_cast<std::size_t>(Owner::Block);
}

// A thread's scheduling and workqueue overhead is shared out as its owned work is.
double overhead_of(std::istream &stack) {
    double unowned = 0;
    double owned = 0;
    double ours = 0;
    stack >> unowned;
    for (std::size_t owner = 1; owner < kOwners; owner++) {
        double instructions = 0;
        stack >> instructions;
        owned += instructions;
        ours += is_the_targets(owner) ? instructions : 0;
    }
    return unowned * ours / std::max(owned, 1.0);
}

void add_bytes(std::istream &fields, double ios, Figures &events) {
    std::size_t owner = 0;
    double copied = 0;
    double cleared = 0;
    fields >> owner >> copied >> cleared;
    if (!is_the_targets(owner))
        return;
    events["bytes_copied"] += copied / ios;
    events["bytes_cleared"] += cleared / ios;
}

void keep_costliest(Figures &functions) {
    std::vector<std::pair<std::string, double>> ranked(functions.begin(), functions.end());
    std::ranges::sort(ranked, std::greater(), &std::pair<std::string, double>::second);
    ranked.resize(std::min(ranked.size(), kMostFunctions));
    functions = {ranked.begin(), ranked.end()};
}

Descriptor connect_to(const std::string &path) {
    sockaddr_un address{AF_UNIX, {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (!connection ||
        connect(connection.get(), reinterpret_cast<sockaddr *>(&address), sizeof address) != 0)
        throw SystemError("reach the instruction counter at " + path, errno);
    return connection;
}

} // namespace

Ownership::Ownership(const std::string &functions) {
    for (const std::string &line : split(functions, '\n'))
        if (const auto address = parse_unsigned(line.substr(0, line.find(' ')), 16))
            names_[*address] = line.substr(line.find(' ') + 1);
    if (names_.size() < 2)
        throw Error("the target's /proc/kallsyms shows no addresses");
    has_daemon_ = names_.begin()->second.starts_with("daemon:");
    names_[0] = "unmapped:";
}

// Nothing else on the target makes system calls while a load runs.
Owner Ownership::owner_of(const std::string &function) const {
    if (has_daemon_ && function == ":do_syscall_64")
        return Owner::Syscalls;
    for (const auto &[pattern, owner] : kRules)
        if (fnmatch(pattern, function.c_str(), 0) == 0)
            return owner;
    return Owner::Nobody;
}

std::string Ownership::table() const {
    std::string text;
    for (const auto &[address, name] : names_)
        text += fmt::format("function {} {}\n", address, static_cast<int>(owner_of(name)));
    return text;
}

void Ownership::add_function(std::istream &fields, double ios, Instructions &cost) const {
    std::uint64_t address = 0;
    std::size_t owner = 0;
    double instructions = 0;
    double calls = 0;
    fields >> address >> owner >> instructions >> calls;
    if (owner == static_cast<std::size_t>(Owner::SoftNic))
        cost.soft_nic += instructions / ios;
    if (!is_the_targets(owner))
        return;
    const std::string &name = names_.at(address);
    cost.owners[kOwnerNames.at(owner)] += instructions / ios;
    cost.functions[name.substr(name.starts_with(':') ? 1 : 0)] += instructions / ios;
    if (const auto event = kEvents.find(name); event != kEvents.end())
        cost.events[event->second] += calls / ios;
}

Instructions Ownership::share_out(const Words &counts, double ios) const {
    Instructions cost;
    for (const auto &[function, event] : kEvents)
        cost.events[event] = 0;
    for (const std::string &line : counts) {
        std::istringstream fields(line);
        std::string kind;
        if (fields >> kind; kind == "stack")
            cost.owners["sched"] += overhead_of(fields) / ios;
        else if (kind == "bytes")
            add_bytes(fields, ios, cost.events);
        else
            add_function(fields, ios, cost);
    }
    // A daemon's are made in its library, whose functions are not known.
    if (has_daemon_) {
        cost.events.erase("posts");
        cost.events.erase("arms");
    }
    for (const auto &[owner, instructions] : cost.owners)
        cost.total += instructions;
    keep_costliest(cost.functions);
    return cost;
}

InstructionCounter::InstructionCounter(const std::string &socket, const std::string &functions)
    : ownership_(functions), socket_(connect_to(socket)), lines_(socket_.get(), socket_.get()) {
    ask(ownership_.table() + "load");
}

Words InstructionCounter::ask(const std::string &request) {
    Words answer;
    if (lines_.send(request))
        while (const auto line = lines_.receive(check_signals)) {
            if (*line == "done")
                return answer;
            answer.push_back(*line);
        }
    throw Error("the instruction counter has gone");
}

void InstructionCounter::start() {
    ask("start");
}

Instructions InstructionCounter::stop(double ios) {
    return ownership_.share_out(ask("stop"), ios);
}

} // namespace strait::bench
