// SPDX-License-Identifier: GPL-2.0
// TOML, with errors that say where.
#pragma once

#include <toml++/toml.h>

#include "common/error.hpp"
#include "common/text.hpp"

namespace strait {

toml::table parse_toml(std::string_view text, const std::string &file);

// A value and what it is called. Reading it as the wrong type is an error.
class TomlValue {
  public:
    TomlValue(std::string name, const toml::node &node) : name_(std::move(name)), node_(&node) {}

    // A secret's value is left out of the message.
    [[noreturn]] void refuse(std::string_view accepted) const;

    [[nodiscard]] std::string where() const;
    [[nodiscard]] std::string spelling() const;
    [[nodiscard]] const std::string &name() const { return name_; }
    [[nodiscard]] const toml::node &node() const { return *node_; }

    [[nodiscard]] std::string text(std::string_view accepted = "text in quotes") const;
    [[nodiscard]] bool flag() const;
    [[nodiscard]] std::int64_t number(std::int64_t lowest, std::int64_t highest) const;
    // In bytes.
    [[nodiscard]] std::uint64_t size() const;
    // One value stands for a list of one.
    [[nodiscard]] std::vector<TomlValue> list() const;

    [[nodiscard]] std::vector<TomlValue> entries() const;
    [[nodiscard]] std::optional<TomlValue> find(const std::string &key) const;
    [[nodiscard]] TomlValue require(const std::string &key) const;
    void allow_only(const Words &keys) const;

  private:
    std::string name_;
    const toml::node *node_;
};

} // namespace strait
