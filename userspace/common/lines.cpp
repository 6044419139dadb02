// SPDX-License-Identifier: GPL-2.0
#include "common/lines.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "common/error.hpp"

namespace strait {
namespace {

constexpr std::size_t kLongestLine = std::size_t{64} << 20U;

bool readable(int fd, int milliseconds) {
    pollfd waiting{fd, POLLIN, 0};
    return poll(&waiting, 1, milliseconds) > 0;
}

} // namespace

bool Lines::send(const std::string &line) const {
    const std::string whole = line + '\n';
    for (std::string_view left = whole; !left.empty();) {
        const ssize_t written = write(output_, left.data(), left.size());
        if (written <= 0)
            return false;
        left.remove_prefix(static_cast<std::size_t>(written));
    }
    return true;
}

std::optional<std::string> Lines::receive(const Watch &watch, int period) {
    std::size_t end = buffer_.find('\n', taken_);
    while (end == std::string::npos) {
        buffer_.erase(0, taken_);
        taken_ = 0;
        if (buffer_.size() > kLongestLine)
            throw Error("a message is longer than {} MiB", kLongestLine >> 20U);
        do
            watch();
        while (!readable(input_, period));

        std::array<char, 65536> part{};
        const ssize_t got = read(input_, part.data(), part.size());
        if (got <= 0)
            return std::nullopt;
        const std::size_t searched = buffer_.size();
        end = buffer_.append(part.data(), static_cast<std::size_t>(got)).find('\n', searched);
    }
    std::string line = buffer_.substr(taken_, end - taken_);
    taken_ = end + 1;
    return line;
}

bool Lines::hung_up() const {
    pollfd output{output_, 0, 0};
    return poll(&output, 1, 0) > 0;
}

bool Lines::pending() const {
    return taken_ < buffer_.size() || readable(input_, 0);
}

} // namespace strait
