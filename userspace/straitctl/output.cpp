// SPDX-License-Identifier: GPL-2.0
#include "straitctl/output.hpp"

#include <cstdio>

namespace strait {

void print_text(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        throw SystemError("write the output", errno);
}

void print_json(const Json &object) {
    Json versioned{{"version", 1}};
    versioned.update(object);
    print_text(versioned.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

void remark(std::string_view text) {
    fmt::print(stderr, "straitctl: {}\n", printable(text));
}

Json to_json(const Applied &applied, bool dry_run) {
    return {{"dry_run", dry_run},
            {"changes", applied.changes},
            {"waiting", applied.waiting},
            {"notes", applied.notes}};
}

void print_applied(const Applied &applied, bool dry_run) {
    std::string text;
    for (const std::string &change : applied.changes)
        text += fmt::format("{}{}\n", dry_run ? "would " : "", printable(change));
    print_text(text.empty() ? "nothing to change\n" : text);
    for (const std::string &reason : applied.waiting)
        remark("waiting: " + reason);
    for (const std::string &note : applied.notes)
        remark(note);
}

} // namespace strait
