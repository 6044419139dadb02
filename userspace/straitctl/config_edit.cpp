// SPDX-License-Identifier: GPL-2.0
// Changes a configuration file as text, so that the order and the comments of its author survive.
#include "common/toml.hpp"
#include "straitctl/config.hpp"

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

} // namespace strait
