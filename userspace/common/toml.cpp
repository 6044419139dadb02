// SPDX-License-Identifier: GPL-2.0
#include "common/toml.hpp"

#include <algorithm>
#include <sstream>

namespace strait {

toml::table parse_toml(std::string_view text, const std::string &file) {
    // The parser recurses for every dot of a key.
    constexpr std::ptrdiff_t kMostDots = 10000;
    const Words lines = split(text, '\n');
    for (const std::string &line : lines)
        if (std::ranges::count(line, '.') > kMostDots)
            throw Error("{}:{}: the line is too long; break it up", file, &line - lines.data() + 1);

    try {
        return toml::parse(text, std::string_view(file));
    } catch (const toml::parse_error &error) {
        const std::size_t number = error.source().begin.line;
        const std::string line = number - 1 < lines.size() ? lines[number - 1] : "";
        if (lower(line).find("secret") != std::string::npos)
            throw Error("{}:{}: this is not TOML; a secret goes in quotes", file, number);
        throw Error("{}:{}: this is not TOML in UTF-8: {}", file, number,
                    printable(error.description()));
    }
}

void TomlValue::refuse(std::string_view accepted) const {
    if (name_.find("secret") != std::string::npos)
        throw Error("{}: {} must be {}", where(), name_, accepted);
    throw Error("{}: {} must be {}, not {}", where(), printable(name_), accepted, spelling());
}

std::string TomlValue::where() const {
    const toml::source_region &source = node_->source();
    return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

std::string TomlValue::spelling() const {
    if (!node_->is_value())
        return node_->is_table() ? "a table" : "a list";
    std::ostringstream out;
    out << toml::node_view(node_);
    return printable(out.str().substr(0, 300));
}

std::string TomlValue::text(std::string_view accepted) const {
    if (!node_->is_string())
        refuse(accepted);
    return node_->as_string()->get();
}

bool TomlValue::flag() const {
    if (!node_->is_boolean())
        refuse("true or false");
    return node_->as_boolean()->get();
}

std::int64_t TomlValue::number(std::int64_t lowest, std::int64_t highest) const {
    const auto given = node_->value_exact<std::int64_t>();
    if (!given || *given < lowest || *given > highest)
        refuse(fmt::format("a number from {} to {}", lowest, highest));
    return *given;
}

std::uint64_t TomlValue::size() const {
    constexpr const char *kAccepted = R"(a number of bytes, or like "64M" or "2GiB")";
    const auto bytes = node_->value_exact<std::int64_t>();
    if (const auto size = parse_size(bytes ? std::to_string(*bytes) : text(kAccepted)))
        return *size;
    refuse(kAccepted);
}

std::vector<TomlValue> TomlValue::list() const {
    if (!node_->is_array())
        return {*this};
    std::vector<TomlValue> items;
    for (const toml::node &item : *node_->as_array())
        items.emplace_back(name_, item);
    return items;
}

std::vector<TomlValue> TomlValue::entries() const {
    if (!node_->is_table())
        refuse("a table");
    std::vector<TomlValue> items;
    for (const auto &[key, item] : *node_->as_table())
        items.emplace_back(std::string(key.str()), item);
    return items;
}

std::optional<TomlValue> TomlValue::find(const std::string &key) const {
    const toml::node *item = node_->is_table() ? node_->as_table()->get(key) : nullptr;
    return item != nullptr ? std::optional(TomlValue(key, *item)) : std::nullopt;
}

TomlValue TomlValue::require(const std::string &key) const {
    if (const auto item = find(key))
        return *item;
    throw Error("{}: {} lacks '{}'", where(), printable(name_), key);
}

void TomlValue::allow_only(const Words &keys) const {
    for (const TomlValue &item : entries())
        if (std::ranges::find(keys, item.name_) == keys.end())
            throw Error("{}: {} has no key '{}'; it takes {}", item.where(), printable(name_),
                        printable(item.name_), join(keys));
}

} // namespace strait
