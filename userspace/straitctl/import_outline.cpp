// SPDX-License-Identifier: GPL-2.0
#include "straitctl/import_outline.hpp"

#include <boost/locale/utf.hpp>

#include <algorithm>

namespace strait {
namespace {

constexpr std::size_t kMostOutlineMib = 4;
constexpr std::size_t kMostStatements = 100000;
constexpr std::size_t kLongestStatement = 4096;
constexpr std::size_t kDeepestBlock = 8;

bool is_well_formed_utf8(const std::string &text) {
    namespace utf = boost::locale::utf;
    for (auto at = text.begin(); at != text.end();)
        if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, text.end())))
            return false;
    return true;
}

void check_statement(const std::string &key, const std::string &value, const std::string &where) {
    if (key.size() + value.size() > kLongestStatement)
        throw Error("{}: a statement can have {} bytes", where, kLongestStatement);
    if (!is_well_formed_utf8(value))
        throw Error("{}: this is not UTF-8", where);
    if (printable(key + value) != key + value)
        throw Error("{}: there is a control character in this line", where);
    if (std::ranges::any_of(key, [](unsigned char c) { return c > '~'; }))
        throw Error("{}: the key has a character that is not ASCII, perhaps a no-break space",
                    where);
}

} // namespace

std::string_view without_byte_order_mark(std::string_view text) {
    return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::string_view without_blanks(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string_view take_line(std::string_view &text) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    return line;
}

std::pair<std::string, std::string> split_first_word(std::string_view text) {
    text = without_blanks(text);
    const std::string_view word = text.substr(0, text.find_first_of(" \t"));
    return {std::string(word), std::string(without_blanks(text.substr(word.size())))};
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes what the block owns
std::vector<Stanza *> Stanza::take_all(const std::string &name) {
    std::vector<Stanza *> all;
    if (const auto found = children.find(name); found != children.end()) {
        for (const auto &[text, child] : found->second) {
            child->use = std::max(child->use, Use::Itself);
            all.push_back(child);
        }
    }
    return all;
}

Stanza *Stanza::take(const std::string &name) {
    std::vector<Stanza *> all = take_all(name);
    std::ranges::sort(all, {}, &Stanza::order);
    if (all.size() > 1)
        throw Error("{}: {} has another value already, at {}", all[1]->where, all[1]->key,
                    all[0]->where);
    return all.empty() ? nullptr : all.front();
}

std::string Stanza::take_text(const std::string &name, const std::string &otherwise) {
    const Stanza *child = take(name);
    return child == nullptr ? otherwise : child->value;
}

// Further words may be another statement, which has slipped into this line.
std::string Stanza::label() const {
    if (value.empty() || lower(key).find("user") != std::string::npos)
        return key;
    return key + " " + split_first_word(value).first;
}

Outline::Outline(const std::string &file) {
    stanzas_.emplace_back().where = file + ":1";
}

std::string_view Outline::admit(std::string_view text, const std::string &file) {
    bytes_ += text.size();
    if (bytes_ > kMostOutlineMib << 20U)
        throw Error("{}:1: a configuration can have {} MiB in all", file, kMostOutlineMib);
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
        throw Error("{}:1: this is UTF-16, and must be saved as UTF-8", file);
    return without_byte_order_mark(text);
}

Stanza &Outline::add(Stanza &block, const std::string &key, const std::string &value,
                     const std::string &where) {
    if (++statements_ > kMostStatements)
        throw Error("{}: a configuration can have {} statements", where, kMostStatements);
    check_statement(key, value, where);
    Stanza *&child = block.children[lower(key)][value];
    if (child == nullptr)
        child =
            &stanzas_.emplace_back(Stanza{key, value, where, statements_, Stanza::Use::None, {}});
    return *child;
}

void Outline::enter(std::vector<Stanza *> &open, Stanza &block) {
    if (open.size() > kDeepestBlock)
        throw Error("{}: blocks can be nested {} deep", block.where, kDeepestBlock);
    open.push_back(&block);
}

std::vector<const Stanza *> Outline::untaken() const {
    std::vector<const Stanza *> found;
    for (std::vector blocks{&stanzas_.front()}; !blocks.empty();) {
        const Stanza *block = blocks.back();
        blocks.pop_back();
        for (const auto &[key, by_value] : block->children)
            for (const auto &[value, child] : by_value)
                if (child->use != Stanza::Use::Whole)
                    (child->use == Stanza::Use::None ? found : blocks).push_back(child);
    }
    return found;
}

} // namespace strait
