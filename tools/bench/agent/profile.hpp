// SPDX-License-Identifier: GPL-2.0
// Where a host spends its CPU time, according to perf.
#pragma once

#include "bench/results.hpp"
#include "common/process.hpp"

namespace strait::bench {

class Profiler {
  public:
    // Returns once perf is recording into `file`.
    explicit Profiler(fs::path file);
    Profiler(const Profiler &) = delete;
    Profiler &operator=(const Profiler &) = delete;
    ~Profiler();
    // As Usage::profile.
    Figures finish(const Watch &watch);

  private:
    fs::path file_;
    Child perf_;
};

// From the lines of "perf script -F comm,ip,sym". Rare stacks are cut down to their thread.
class StackFolder {
  public:
    void add_line(const std::string &line);
    Figures finish();

  private:
    Words frames_; // the thread, and then the innermost first
    Figures stacks_;
};

} // namespace strait::bench
