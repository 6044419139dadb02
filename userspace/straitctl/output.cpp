// SPDX-License-Identifier: GPL-2.0
#include "straitctl/output.hpp"

namespace strait {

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
