// SPDX-License-Identifier: GPL-2.0
// Which numbers a disk gets when it is exported through one target.
#pragma once

#include "straitctl/history.hpp"

namespace strait {

class LunNumbers {
  public:
    // A number is taken if the file or the running target has it.
    LunNumbers(const Config &file, const Config &running, const History &history,
               const Target &target, std::string name, Disk disk);

    // The disk's own if it has or had one; or else `chosen`; or else the lowest that no initiator
    // may take for another disk.
    [[nodiscard]] unsigned for_target(std::optional<unsigned> chosen) const;
    // What an initiator is to see that LUN as: `chosen`, or else the same number if it can.
    [[nodiscard]] unsigned for_initiator(const std::string &initiator, unsigned lun,
                                         std::optional<unsigned> chosen) const;

  private:
    // The disk that the initiator has there, if it is another.
    [[nodiscard]] std::optional<std::string> holder(const std::string &initiator,
                                                    unsigned number) const;
    [[nodiscard]] bool is_free_for(const std::string &initiator, unsigned number) const;
    [[nodiscard]] bool is_free(unsigned number) const;

    std::vector<const Target *> targets_; // as the file has it, and as it runs
    const History *history_;
    std::string key_;
    std::string name_;
    Disk disk_;
    std::set<std::string> initiators_;                  // that it has, or has had
    std::map<unsigned, std::set<std::string>> earlier_; // who has had this disk, by the number
};

} // namespace strait
