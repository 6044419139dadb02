// SPDX-License-Identifier: GPL-2.0
#include "straitctl/config_edit.hpp"

#include <algorithm>

#include "common/toml.hpp"

namespace strait {
namespace {

// Spellings of one target, or of one initiator, come to the same.
std::string identity(const KeyPath &path, std::size_t depth, std::string_view key) {
    if (path[0] == "targets" && depth == 1)
        if (const auto target = parse_target(key))
            return target->key();
    if (path[0] == "targets" && depth == 3)
        return parse_initiator(parse_target(path[1])->protocol, key).value_or("");
    if (path[0] == "limits" && depth == 2 && path[1] == "initiators")
        return parse_initiator(key).value_or("");
    if ((path[0] == "hosts" || path[0] == "groups") && depth == 1)
        return lower(key);
    return std::string(key);
}

const toml::node *find(const toml::table &file, const KeyPath &path) {
    const toml::node *node = &file;
    for (std::size_t depth = 0; depth < path.size() && node != nullptr; depth++) {
        const toml::table *table = node->as_table();
        node = nullptr;
        if (table != nullptr)
            for (const auto &[key, child] : *table)
                if (identity(path, depth, key.str()) == identity(path, depth, path[depth]))
                    node = &child;
    }
    return node;
}

// Those of its header and of its values. The parser has limited the depth.
// NOLINTNEXTLINE(misc-no-recursion)
void collect_lines(const toml::node &node, std::set<std::size_t> &lines) {
    const toml::table *table = node.as_table();
    const toml::array *array = node.as_array();
    const bool has_headers =
        array != nullptr && array->is_array_of_tables() && !array->front().as_table()->is_inline();
    if (has_headers) {
        for (const toml::node &item : *array)
            collect_lines(item, lines);
    } else if (table != nullptr && !table->is_inline()) {
        lines.insert(node.source().begin.line);
        for (const auto &[key, child] : *table)
            collect_lines(child, lines);
    } else {
        for (std::size_t line = node.source().begin.line; line <= node.source().end.line; line++)
            lines.insert(line);
    }
}

// Turns the parser's lines and columns, which count characters, into places in the text.
class Offsets {
  public:
    explicit Offsets(const std::string &text) : text_(&text) {
        lines_.push_back(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
        for (std::size_t at = 0; at < text.size(); at++)
            if (text[at] == '\n')
                lines_.push_back(at + 1);
    }

    [[nodiscard]] std::size_t of(const toml::source_position &position) const {
        std::size_t at = start_of(position.line);
        for (std::size_t column = 1; column < position.column && at < text_->size(); column++)
            for (at++;
                 at < text_->size() && (static_cast<unsigned char>((*text_)[at]) & 0xc0U) == 0x80;)
                at++;
        return at;
    }

    [[nodiscard]] std::size_t start_of(std::size_t line) const {
        return line - 1 < lines_.size() ? lines_[line - 1] : text_->size();
    }

  private:
    const std::string *text_;
    std::vector<std::size_t> lines_;
};

// Its header's, if it has none.
std::size_t last_line_of_values(const toml::table &table) {
    std::size_t last = table.source().begin.line;
    for (const auto &[key, child] : table)
        if (child.is_value() || (child.is_array() && !child.is_array_of_tables()))
            last = std::max<std::size_t>(last, child.source().end.line);
    return last;
}

// With its comma, and with its line if it had one to itself.
void erase_item(std::string &text, std::size_t begin, std::size_t end) {
    if (const std::size_t next = text.find_first_not_of(" \t\r\n", end); text[next] == ',')
        end = text.find_first_not_of(" \t", next + 1);
    else if (const std::size_t last = text.find_last_not_of(" \t", begin - 1); text[last] == ',')
        begin = last;
    const std::size_t before = text.find_last_not_of(" \t", begin - 1);
    if (const std::size_t after = text.find_first_not_of(" \t\r", end);
        text[before] == '\n' && text[after] == '\n')
        text.erase(before, after - before);
    else
        text.erase(begin, end - begin);
}

// Items of lists, or values that stand for a list of one.
class Removals {
  public:
    void add(const toml::node &list, const std::function<bool(const toml::node &)> &goes) {
        if (!list.is_array() && goes(list))
            nodes_.emplace_back(&list, false);
        if (list.is_array())
            for (const toml::node &item : *list.as_array())
                if (goes(item))
                    nodes_.emplace_back(&item, true);
    }

    // From the end, so that the places of the others hold.
    std::string apply(const std::string &text) {
        std::ranges::sort(nodes_, [](const auto &a, const auto &b) {
            return b.first->source().begin < a.first->source().begin;
        });
        const Offsets offsets(text);
        std::string rest = text;
        for (const auto &[node, in_list] : nodes_) {
            const std::size_t begin = offsets.of(node->source().begin);
            const std::size_t end = offsets.of(node->source().end);
            if (in_list)
                erase_item(rest, begin, end);
            else if (!node->is_table() || node->as_table()->is_inline())
                rest.replace(begin, end - begin, "[]");
        }
        return rest;
    }

  private:
    std::vector<std::pair<const toml::node *, bool>> nodes_;
};

} // namespace

bool has_key(std::string_view text, const KeyPath &path) {
    return find(parse_toml(text, "the configuration"), path) != nullptr;
}

std::string without_tables(const std::string &text, const std::vector<KeyPath> &paths) {
    const toml::table file = parse_toml(text, "the configuration");
    std::set<std::size_t> doomed;
    for (const KeyPath &path : paths)
        if (const toml::node *node = find(file, path))
            collect_lines(*node, doomed);

    std::string rest;
    const Words lines = split(text, '\n');
    for (std::size_t number = 1; number <= lines.size(); number++) {
        const std::string &line = lines[number - 1];
        const bool spacer = (line.empty() || line == "\r") && doomed.contains(number + 1);
        if (!doomed.contains(number) && !spacer)
            rest += line + '\n';
    }
    return rest;
}

std::string with_value(const std::string &text, const KeyPath &path, const std::string &value) {
    return with_values(text, {path}, value);
}

std::string with_values(const std::string &text, const std::vector<KeyPath> &paths,
                        const std::string &value) {
    const toml::table file = parse_toml(text, "the configuration");
    const Offsets offsets(text);
    // By where each starts, the last first: how much goes, and what comes.
    std::map<std::size_t, std::pair<std::size_t, std::string>, std::greater<>> changes;
    std::string tables;
    for (const KeyPath &path : paths) {
        const std::string line = fmt::format("{} = {}\n", format_key(path.back()), value);
        KeyPath parents(path.begin(), path.end() - 1);
        if (const toml::node *old = find(file, path)) {
            const std::size_t begin = offsets.of(old->source().begin);
            changes[begin] = {offsets.of(old->source().end) - begin, value};
        } else if (const toml::node *parent = find(file, parents);
                   parent != nullptr && parent->is_table()) {
            changes[offsets.start_of(last_line_of_values(*parent->as_table()) + 1)].second += line;
        } else {
            std::ranges::transform(parents, parents.begin(), format_key);
            tables += fmt::format("\n[{}]\n{}", join(parents, "."), line);
        }
    }
    std::string changed = text;
    for (const auto &[begin, change] : changes)
        changed.replace(begin, change.first, change.second);
    return changed + tables;
}

std::string with_item(const std::string &text, const KeyPath &list, const std::string &item) {
    const toml::table file = parse_toml(text, "the configuration");
    const toml::node *old = find(file, list);
    const Offsets offsets(text);
    if (old == nullptr)
        return with_value(text, list, fmt::format("[{}]", in_quotes(item)));
    if (!old->is_array())
        return with_value(
            text, list,
            fmt::format("[{}, {}]", in_quotes(old->value_or(std::string())), in_quotes(item)));
    if (old->as_array()->empty())
        return std::string(text).insert(offsets.of(old->source().begin) + 1, in_quotes(item));
    return std::string(text).insert(offsets.of(old->as_array()->back().source().end),
                                    ", " + in_quotes(item));
}

std::string without_items(const std::string &text, const KeyPath &list, const ItemTest &goes) {
    const toml::table file = parse_toml(text, "the configuration");
    Removals removals;
    if (const toml::node *items = find(file, list))
        removals.add(*items,
                     [&](const toml::node &item) { return goes(item.value_or(std::string())); });
    return removals.apply(text);
}

std::string without_permissions(const std::string &text, const PermissionTest &goes) {
    const toml::table file = parse_toml(text, "the configuration");
    const auto disks = TomlValue("the file", file).find("disks");
    Removals removals;
    for (const TomlValue &disk : disks ? disks->entries() : std::vector<TomlValue>()) {
        const auto exports = disk.find("exports");
        for (const TomlValue &entry : exports ? exports->list() : std::vector<TomlValue>()) {
            const auto target = parse_target(entry.require("target").text());
            if (const auto allowed = entry.find("allow"); allowed && target)
                removals.add(allowed->node(), [&](const toml::node &node) {
                    const TomlValue item("allow", node);
                    return goes(disk.name(), *target, item.find("initiator").value_or(item).text());
                });
        }
    }
    return removals.apply(text);
}

} // namespace strait
