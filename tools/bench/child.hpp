// SPDX-License-Identifier: GPL-2.0
// A program that runs beside this one, and does not outlive it.
#pragma once

#include <csignal>
#include <map>

#include "bench/lines.hpp"
#include "common/files.hpp"

namespace strait::bench {

struct ChildOptions {
    bool piped = false;        // its standard input and output are lines()
    int last_signal = SIGKILL; // what it gets if this program dies
    fs::path folder{};
    std::map<std::string, std::string> environment{};
};

// It has a session of its own, so Ctrl-C reaches only us, and we end things in order.
class Child {
  public:
    explicit Child(Words command, const ChildOptions &options = {});
    Child(const Child &) = delete;
    Child &operator=(const Child &) = delete;
    ~Child();

    // Nothing while it runs; 128 and more for a signal.
    std::optional<int> status();
    int wait(const Watch &watch);
    // To it and its children. Returns whether it has ended in time.
    bool stop(int signal, Seconds patience);
    // Throws if it ends before the condition holds, or takes too long.
    void await_ready(const std::function<bool()> &ready, Seconds patience = Seconds(60));

    Lines &lines() { return *lines_; }
    // The last MiB of what it has printed, lines() apart.
    [[nodiscard]] std::string log() const;
    // The end of that, on one line.
    [[nodiscard]] std::string last_words() const;

  private:
    std::string name_;
    Descriptor log_;
    std::optional<Descriptor> socket_;
    std::optional<Lines> lines_;
    pid_t pid_ = 0;
    std::optional<int> status_;
};

// Returns what it printed, and throws if it fails.
std::string output_of(const Words &command, const Watch &watch, const ChildOptions &options = {});

} // namespace strait::bench
