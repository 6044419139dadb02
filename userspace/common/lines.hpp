// SPDX-License-Identifier: GPL-2.0
// Lines of text, to and from pipes and sockets.
#pragma once

#include <optional>
#include <string>

#include "common/waiting.hpp"

namespace strait {

// Does not own its descriptors.
class Lines {
  public:
    Lines(int input, int output) : input_(input), output_(output) {}

    // Returns false if the other end has gone.
    [[nodiscard]] bool send(const std::string &line) const;
    // Nothing if the other end has gone. `watch` is called every `period` ms, or if that is -1
    // only after a signal.
    std::optional<std::string> receive(const Watch &watch, int period = 200);
    // Whether receive() has something to say.
    [[nodiscard]] bool pending() const;
    [[nodiscard]] bool hung_up() const;

  private:
    int input_;
    int output_;
    std::string buffer_;
    std::size_t taken_ = 0; // of buffer_
};

} // namespace strait
