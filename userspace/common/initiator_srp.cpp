// SPDX-License-Identifier: GPL-2.0
#include "common/initiator.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

namespace strait {
namespace {

using namespace std::chrono_literals;

// By default ib_srp takes 12 segments, and splits an I/O of scattered pages at 48 KiB. These hold
// its largest command, and their descriptors fit a request of the size that ib_srpt has always
// taken.
constexpr const char *kSegments = "cmd_sg_entries=128,sg_tablesize=128";

// ib_srp waits for as long as the connection manager tries, unless a signal interrupts it.
class Alarm {
  public:
    explicit Alarm(unsigned seconds) {
        struct sigaction action{};
        action.sa_handler = [](int) {};
        sigaction(SIGALRM, &action, nullptr);
        alarm(seconds);
    }
    Alarm(const Alarm &) = delete;
    Alarm &operator=(const Alarm &) = delete;
    ~Alarm() { alarm(0); }
};

// A session that was just deleted still counts as a duplicate for a moment.
void add_target(const fs::path &file, const std::string &line, const WideId &id,
                const SrpLogin &login) {
    const Destination &to = login.to;
    const unsigned seconds = login.timeout;
    for (int attempts = 20;; std::this_thread::sleep_for(250ms)) {
        try {
            const Alarm alarm(seconds);
            return write_value(file, line);
        } catch (const SystemError &error) {
            if (error.code() == EEXIST && attempts-- > 0)
                continue;
            if (error.code() == EEXIST)
                throw Error(
                    "the port ID {} has a session with that target already, by another address or "
                    "made by hand",
                    id.name());
            if (error.code() == EINTR)
                throw Error(
                    "{} has not answered the login after {} s; see 'straitctl doctor' there",
                    to.address(), seconds);
            if (error.code() == ECONNRESET)
                throw Error("{} has refused the login of {}, or does not listen; 'straitctl "
                            "status' there says which",
                            to.address(), id.name());
            // That is how the subnet administrator's empty answer arrives.
            if (error.code() == EINVAL && !to.endpoint)
                throw Error("the subnet manager knows no path to {} in the partition {:04x}; check "
                            "the GID, the target's port, and that one end is a full member",
                            to.address(), login.pkey & kDefaultPartition);
            throw SystemError("log in to " + to.address(), error.code());
        }
    }
}

} // namespace

Words SrpLogin::add_session(const Machine &machine, std::uint64_t initiator_ext) const {
    const std::string path = to.endpoint ? "dest=" + to.endpoint->name()
                                         : fmt::format("dgid={},pkey={:04x},service_id={}",
                                                       to.gid.name().substr(2), pkey, guid);
    machine.load_module("ib_srp");
    const Words before = list_names(machine.classes() / "srp_host");
    add_target(machine.classes() / "infiniband_srp" /
                   fmt::format("srp-{}-{}", from.adapter, from.number) / "add_target",
               fmt::format("id_ext={0},ioc_guid={0},{1},initiator_ext={2:x},{3}{4}{5}", guid, path,
                           initiator_ext, kSegments,
                           channels != 0 ? fmt::format(",ch_count={}", channels) : "",
                           queue_size != 0 ? fmt::format(",queue_size={}", queue_size) : ""),
               {initiator_ext, from.gid.low}, *this);

    Words hosts = list_names(machine.classes() / "srp_host");
    std::erase_if(hosts, [&](const std::string &host) {
        return std::ranges::count(before, host) != 0 ||
               read_value(machine.classes() / "scsi_host" / host / "ioc_guid") != "0x" + guid;
    });
    return hosts;
}

fs::path srp_delete_file(const Machine &machine, const std::string &host) {
    return machine.classes() / "srp_remote_ports" / fmt::format("port-{}:1", host.substr(4)) /
           "delete";
}

} // namespace strait
