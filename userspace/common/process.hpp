// SPDX-License-Identifier: GPL-2.0
// Runs other programs, which do not outlive this one. No shell ever sees their arguments.
#pragma once

#include <csignal>
#include <map>

#include "common/files.hpp"
#include "common/lines.hpp"

namespace strait {

class NotInstalled : public Error {
  public:
    explicit NotInstalled(const std::string &program)
        : Error("{} is not installed, or not in the PATH", printable(program)) {}
};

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
    // Kills it and its children after `limit`. 0 is no limit.
    int wait(const Watch &watch = unwatched, std::chrono::milliseconds limit = {});
    // To it and its children. Returns whether it has ended in time.
    bool stop(int signal, Seconds patience);
    // Throws if it ends before the condition holds, or takes too long.
    void await_ready(const std::function<bool()> &ready, Seconds patience = Seconds(60));

    [[nodiscard]] pid_t pid() const { return pid_; }
    Lines &lines() { return *lines_; }
    // The last MiB of what it has printed, lines() apart.
    [[nodiscard]] std::string log() const;
    // The end of that, on one line.
    [[nodiscard]] std::string last_words() const;

  private:
    bool ends_within(std::chrono::milliseconds patience);

    std::string name_;
    Descriptor log_; // in memory: a daemon that it starts would keep a pipe open
    std::optional<Descriptor> socket_;
    std::optional<Lines> lines_;
    pid_t pid_ = 0;
    std::optional<int> status_;
};

struct Outcome {
    int status = 0;     // 128 and more for a signal
    std::string output; // of both streams
};

// One that is still running after `limit` is killed. 0 is no limit.
Outcome run_program(const Words &command, std::chrono::milliseconds limit = {},
                    const Watch &watch = unwatched);
// Returns what it printed, and throws if it fails.
std::string output_of(const Words &command, const Watch &watch);

} // namespace strait
