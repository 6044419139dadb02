// SPDX-License-Identifier: GPL-2.0
// Changes to a host, and how to take them back. Each is noted in a file before it is made, so
// the next agent clears up after one that was killed.
#pragma once

#include <list>

#include "bench/agent/modules.hpp"
#include "common/process.hpp"

namespace strait::bench {

class Undo {
  public:
    // Takes back whatever `journal` still lists.
    explicit Undo(fs::path journal);

    // Those that are there already are left, both now and afterwards.
    void make_folders(const fs::path &path);
    void make_link(const fs::path &target, const fs::path &link);
    void set(const fs::path &file, const std::string &value);
    // What it depends on is unloaded afterwards too, unless that was there before.
    void load_module(const std::string &name, const std::string &options = "");
    // It comes back with its parameters. Throws if it is in use.
    void unload_module(const std::string &name);
    Child &start(const Words &command);
    [[nodiscard]] const Child &last_started() const { return children_.back(); }

    // Only if it is still the same file by then: the kernel gives names in sysfs out again.
    void write_later(const fs::path &file, const std::string &value);
    // For what the kernel removes in the background, after a step that is noted next.
    void await_removal_later(const fs::path &file);
    // A failure of this is ignored, since it may have nothing to take back.
    void run_later(Words command);

    // Last first. Goes on after a failure, and then throws; such a step is tried again next time.
    void take_back();

  private:
    void note(Words step);
    void note_dependencies(const std::string &module);
    void save() const;
    void perform(const Words &step);

    fs::path journal_;
    std::vector<Words> steps_;
    std::list<Child> children_;
};

} // namespace strait::bench
