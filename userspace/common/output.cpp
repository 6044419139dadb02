// SPDX-License-Identifier: GPL-2.0
#include "common/output.hpp"

#include <nlohmann/json.hpp>

#include <cerrno>
#include <cstdio>

#include "common/error.hpp"
#include "common/text.hpp"

namespace strait {

void print_text(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        throw SystemError("write the output", errno);
}

void print_json(const Json &object) {
    Json versioned{{"version", 1}};
    versioned.update(object);
    print_text(format_json(versioned) + "\n");
}

void remark(std::string_view text) {
    fmt::print(stderr, "{}: {}\n", program_invocation_short_name, printable(text));
}

} // namespace strait
