// SPDX-License-Identifier: GPL-2.0
// The one kind of failure that the tools report: a sentence that names the cause.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>

namespace strait {

class Error : public std::runtime_error {
  public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> format, Args &&...args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// "cannot <action>: <what errno says>".
class SystemError : public Error {
  public:
    SystemError(std::string_view action, int code);
    [[nodiscard]] int code() const { return code_; }

  private:
    int code_;
};

} // namespace strait
