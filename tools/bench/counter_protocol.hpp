// SPDX-License-Identifier: GPL-2.0
// What strait-bench and the instruction counter say to each other, in lines over a Unix socket.
//
//   function ADDRESS OWNER   one for each, by rising address; no answer
//   load                     they replace the earlier ones
//   start
//   stop                     "function ADDRESS OWNER INSTRUCTIONS CALLS" for each pair that has
//                            run; for each thread "stack" with the instructions of each owner;
//                            and "bytes OWNER COPIED CLEARED", of string instructions
//
// Every answer ends with "done". Numbers are decimal.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strait::bench {

// All that SoftNic or Other calls stays theirs. From Block on, the work is the target's.
enum class Owner : std::uint8_t {
    Nobody,
    SoftNic,
    Other,
    Block,
    Core,
    Iscsi,
    Verbs,
    Fabric,
    Daemon,
    Syscalls
};
constexpr std::size_t kOwners = 10;

} // namespace strait::bench
