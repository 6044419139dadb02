// SPDX-License-Identifier: GPL-2.0
// A file of keys, values and nested blocks, as SCST and tgt have, and which of them have been dealt
// with.
#pragma once

#include <deque>
#include <map>

#include "common/error.hpp"
#include "common/text.hpp"

namespace strait {

std::string_view without_byte_order_mark(std::string_view text);
std::string_view without_blanks(std::string_view text);
// Removes the first line from the text. It may end in LF, CRLF or CR.
std::string_view take_line(std::string_view &text);
// The first word, and the rest.
std::pair<std::string, std::string> split_first_word(std::string_view text);

// One statement, with its block. A key has a value only once in a block.
struct Stanza {
    enum class Use : std::uint8_t { None, Itself, Whole };

    std::string key; // as it is spelled
    std::string value;
    std::string where; // "file:line"
    std::size_t order = 0;
    Use use = Use::None;
    std::map<std::string, std::map<std::string, Stanza *>> children; // by lower(key) and value

    // These mark what they return as dealt with. The first is in the order of the values.
    std::vector<Stanza *> take_all(const std::string &name);
    // Null if it is not there, and an error if it has several values.
    Stanza *take(const std::string &name);
    std::string take_text(const std::string &name, const std::string &otherwise = "");

    // For people, and with nothing that may be a secret.
    [[nodiscard]] std::string label() const;
};

class Outline {
  public:
    explicit Outline(const std::string &file);

    Stanza &root() { return stanzas_.front(); }
    // Counts a file towards the limits, and returns what there is to read of it.
    std::string_view admit(std::string_view text, const std::string &file);
    // The one that is there already, if there is one.
    Stanza &add(Stanza &block, const std::string &key, const std::string &value,
                const std::string &where);
    // Refuses blocks that are nested too deeply.
    static void enter(std::vector<Stanza *> &open, Stanza &block);
    // Those that nobody has dealt with, but not what is in their blocks.
    [[nodiscard]] std::vector<const Stanza *> untaken() const;

  private:
    std::deque<Stanza> stanzas_;
    std::size_t bytes_ = 0;
    std::size_t statements_ = 0;
};

} // namespace strait
