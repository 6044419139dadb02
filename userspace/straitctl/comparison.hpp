// SPDX-License-Identifier: GPL-2.0
// A configuration beside the running target, from which plans are made.
#pragma once

#include "straitctl/binding.hpp"
#include "straitctl/harm.hpp"

namespace strait {

// What is there, before anything is changed.
struct Present {
    const Machine *machine;
    Running running;
    Logins logins;
    History history;
};

class Comparison {
  public:
    // `claimed` counts as the file's own.
    Comparison(const Present &present, Config config, const fs::path &file, const Managed &claimed);

    // With its harms. It leaves alone every object that has a fault, and what depends on that.
    [[nodiscard]] Plan plan() const;
    void leave_out_tuning(const std::set<std::string> &modules);
    void leave_out_limits();

    [[nodiscard]] const Config &config() const { return config_; }
    [[nodiscard]] const Binding &binding() const { return binding_; }
    [[nodiscard]] const Ownership &ownership() const { return ownership_; }

  private:
    void keep_others_port();
    void keep_others_chap();
    void keep_state_of_head();
    void remake_luns_with_their_groups();
    void check_names();
    void check_storage_comes_free(Plan &plan) const;
    [[nodiscard]] bool is_foreign(const std::string &key) const;

    const Present *present_;
    Config config_;
    Binding binding_;
    Ownership ownership_;
    Sides sides_;
    std::vector<Fault> faults_;
};

} // namespace strait
