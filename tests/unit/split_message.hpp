// SPDX-License-Identifier: GPL-2.0
// A message as the target receives it.
#pragma once

#include <algorithm>

#include "support/bytes.hpp"

extern "C" {
#include <strait/message.h>
}

namespace strait::test {

// Head and tail are separate blocks of exactly their size, so a sanitizer sees any overrun.
class SplitMessage {
  public:
    SplitMessage(const Bytes &bytes, std::uint32_t split)
        : head_(bytes.begin(), bytes.begin() + std::min<std::ptrdiff_t>(split, std::ssize(bytes))),
          tail_(bytes.begin() + std::ssize(head_), bytes.end()),
          view_{head_.data(), tail_.data(), split, static_cast<u32>(bytes.size())} {}

    [[nodiscard]] const strait_message *view() const { return &view_; }

  private:
    Bytes head_;
    Bytes tail_;
    strait_message view_;
};

} // namespace strait::test
