// SPDX-License-Identifier: GPL-2.0
// Accounts for each statement of an imported file.
#include "straitctl/import_draft.hpp"

namespace strait {

std::optional<std::uint64_t> parse_c_number(std::string_view text) {
    return lower(text).starts_with("0x") ? parse_unsigned(text.substr(2), 16)
                                         : parse_unsigned(text);
}

void ImportDraft::report(const Stanza &source, const std::string &reason) {
    left_out_.emplace(source.order,
                      printable(fmt::format("{}: {}, {}", source.where, source.label(), reason)));
}

void ImportDraft::leave_out(Stanza &source, const std::string &reason) {
    source.use = Stanza::Use::Whole;
    report(source, reason);
}

void ImportDraft::remark(const std::string &text) {
    if (remarked_.insert(text).second)
        config.remarks.push_back(printable(text));
}

void ImportDraft::remark(const Stanza &source, const std::string &text) {
    remark(fmt::format("{}: {} {}", source.where, source.label(), text));
}

void ImportDraft::skip(Stanza &block, const Words &keys, const std::string &reason) {
    for (const std::string &key : keys)
        if (!block.take_all(lower(key)).empty())
            skipped_[reason].insert(key);
}

bool ImportDraft::expect(Stanza *source, const std::string &usual, const std::string &reason) {
    if (source == nullptr || lower(source->value) == usual)
        return true;
    leave_out(*source, reason);
    return false;
}

bool ImportDraft::flag(Stanza *source, bool otherwise, bool safe) {
    if (source == nullptr)
        return otherwise;
    if (const auto number = parse_c_number(source->value))
        return *number != 0;
    leave_out(*source, fmt::format("which is no number, and is taken as {:d}", safe));
    return safe;
}

void ImportDraft::convert(Settings &settings, const Schema &schema, const std::string &name,
                          Stanza *source) {
    if (source == nullptr || source->value.empty())
        return;
    const Spec &spec = *find_spec(schema, name);
    if (const auto value = spec.accept(source->value))
        settings[name] = *value;
    else
        leave_out(*source, "which is not " + spec.describe_accepted());
}

Config ImportDraft::finish(const Outline &outline, Words &left_out) {
    // Its value may be a secret, and so may a word that stands alone.
    for (const Stanza *unknown : outline.untaken())
        left_out_.emplace(
            unknown->order,
            printable(fmt::format(
                "{}: {}, which is unknown in this place or has no counterpart", unknown->where,
                unknown->value.empty() ? "a key without a value" : unknown->key)));
    for (const auto &[order, text] : left_out_)
        left_out.push_back(text);
    remark_on_portals();
    for (const auto &[reason, keys] : skipped_)
        remark(fmt::format("skipped, since {}: {}", reason, join({keys.begin(), keys.end()})));
    if (config.disks.empty() && config.targets.empty())
        remark("the result has no disk and no target");
    return std::move(config);
}

} // namespace strait
