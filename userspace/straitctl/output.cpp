// SPDX-License-Identifier: GPL-2.0
#include "straitctl/output.hpp"

namespace strait {
namespace {

constexpr int kHeldBack = 4;

Json to_json(const Applied &applied, bool dry_run) {
    Json harms = Json::array();
    for (const Applied::Warning &warning : applied.warnings)
        harms.push_back({{"kind", name_of(warning.harm.kind)},
                         {"text", warning.harm.text},
                         {"change", warning.change},
                         {"allowed", warning.allowed}});
    return {{"dry_run", dry_run},
            {"changes", applied.changes},
            {"waiting", applied.waiting},
            {"notes", applied.notes},
            {"harms", harms},
            {"refused", applied.refused},
            {"failures", applied.failures}};
}

void print_applied(const Applied &applied, bool dry_run) {
    std::string text;
    for (const std::string &change : applied.changes)
        text +=
            fmt::format("{}{}\n", dry_run || applied.refused ? "would " : "", printable(change));
    if (!text.empty() || (!applied.held_back && applied.failures.empty()))
        print_text(text.empty() ? "nothing to change\n" : text);
    for (const std::string &reason : applied.waiting)
        remark("waiting: " + reason);
    for (const std::string &note : applied.notes)
        remark(note);
    // Several steps can share in one harm.
    std::set<std::string> told;
    for (const Applied::Warning &warning : applied.warnings)
        if (const std::string line = (warning.allowed ? "warning: " : "harm: ") + warning.harm.text;
            told.insert(line).second)
            remark(line);
}

} // namespace

int report(const Applied &applied, const Request &request, bool json, const Json &more) {
    if (json) {
        Json result = to_json(applied, request.dry_run);
        result.update(more);
        print_json(result);
    } else {
        print_applied(applied, request.dry_run);
    }

    for (const std::string &failure : applied.failures)
        remark(failure);
    if (applied.refused && request.force)
        remark(fmt::format("nothing was changed, since {} has other changes that do this harm; "
                           "undo them, or run 'straitctl apply --force' first",
                           request.file.string()));
    else if (applied.refused)
        remark("nothing was changed, because of this harm; --force goes ahead all the same");
    else if (applied.held_back)
        remark("the changes that do this harm were left out, and so were all removals; "
               "'straitctl apply --force' makes them");
    if (applied.refused || !applied.failures.empty())
        return 1;
    return applied.held_back ? kHeldBack : 0;
}

} // namespace strait
