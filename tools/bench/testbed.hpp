// SPDX-License-Identifier: GPL-2.0
// The hosts of a plan during one boot: sets targets up, measures, and takes them down.
#pragma once

#include <deque>

#include "bench/export.hpp"
#include "bench/fio.hpp"
#include "bench/host.hpp"
#include "bench/instructions.hpp"

namespace strait::bench {

class Testbed {
  public:
    // `patience` is for each host's first answer.
    Testbed(const Plan &plan, Seconds patience);
    Testbed(const Testbed &) = delete;
    Testbed &operator=(const Testbed &) = delete;
    ~Testbed();

    [[nodiscard]] std::map<std::string, HostFacts> facts() const;
    [[nodiscard]] const Facts &target_system() const { return hosts_.front().facts().system; }

    // Its queues get as deep as the group's loads need.
    void set_up(const Group &group);
    // Throws unless the target's own counters bear the figures out.
    Run measure(const Load &load);
    // Adds to the load's run. Where perf fails, that is a note.
    void add_profiles(const Load &load, Run &run);
    // The name of the target's port, and what the link can do. It wants a tear_down() too.
    std::pair<std::string, Figures> measure_link(const std::string &port);
    // Initiators first. Throws HostLost if the target's kernel has had an oops.
    void tear_down();

  private:
    Json call(Host &host, const char *operation, Json arguments, unsigned more_seconds = 0);
    std::map<std::string, Json> call_all(const char *operation, const Json &arguments);
    void attach(Host &host, std::size_t number, const std::string &address);
    void note_builds();
    // Returns the commands that the queues let be under way on a disk.
    unsigned prepare_disks(const Load &load);
    Figures served();
    FioReport run_fio(const Load &load, Phase phase);
    void watch();
    void watch_for_oops();

    Host &target() { return hosts_.front(); }
    Host &initiator(std::size_t number) { return hosts_.at(number + 1); }
    Host &host_of(const Worker &worker);

    const Plan *plan_;
    std::deque<Host> hosts_;
    bool is_set_up_ = false;
    Export export_;
    std::string port_;            // the target's
    std::vector<Host *> at_work_; // the target, and the initiators that this set-up has
    std::vector<Worker> workers_;
    std::map<std::string, Facts> builds_; // by role
    std::optional<InstructionCounter> counter_;
    Clock::time_point next_oops_check_;
};

} // namespace strait::bench
