// SPDX-License-Identifier: GPL-2.0
// Reads targets.conf, which is in the syntax of Perl's Config::General, and the files it includes.
#include <algorithm>

#include "straitctl/tgt.hpp"

namespace strait {
namespace {

constexpr std::size_t kDeepestTgtInclude = 8;
constexpr std::size_t kMostTgtFiles = 4096;

std::string tgt_unquoted(std::string_view text) {
    text = without_blanks(text);
    if (text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\''))
        text = text.substr(1, text.size() - 2);
    std::string result;
    for (std::size_t at = 0; at < text.size(); at++) {
        if (text[at] == '\\' && text.substr(at + 1, 1).find_first_of("#$\"\\") == 0)
            at++;
        result += text[at] == '\t' ? ' ' : text[at];
    }
    return result;
}

// One file's statements, without comments and with their continuation lines.
class TgtLines {
  public:
    TgtLines(std::string name, std::string_view text, std::size_t level)
        : file(std::move(name)), depth(level), text_(text) {}

    // Nothing at the end of the file.
    std::optional<std::string> next() {
        std::string statement;
        while (offset_ < text_.size()) {
            first_ = statement.empty() && !in_comment_ ? number_ + 1 : first_;
            statement += without_blanks(without_comments(next_line()));
            if (statement.ends_with('\\') && !statement.ends_with("\\\\"))
                statement.pop_back();
            else if (!statement.empty())
                return statement;
        }
        if (in_comment_)
            throw Error("{}: this comment has no */ at its end", where());
        return statement.empty() ? std::nullopt : std::optional(statement);
    }

    [[nodiscard]] std::string where() const { return fmt::format("{}:{}", file, first_); }

    std::string file;
    std::size_t depth;

  private:
    std::string_view next_line() {
        std::string_view rest = std::string_view(text_).substr(offset_);
        const std::string_view line = take_line(rest);
        offset_ = text_.size() - rest.size();
        number_++;
        return line;
    }

    // Within a line, "/*" starts a comment only if it ends there too, since patterns have it.
    std::string without_comments(std::string_view text) {
        constexpr std::size_t kNone = std::string::npos;
        std::string line(without_blanks(text));
        const std::size_t start = in_comment_ ? 0 : line.find("/*");
        const std::size_t end = line.rfind("*/");
        const bool ends = start != kNone && end != kNone && (in_comment_ || end >= start + 2);
        in_comment_ = start == 0 && !ends;
        if (in_comment_)
            return "";
        if (ends)
            line.erase(start, end + 2 - start);
        for (std::size_t at = line.find('#'); at != kNone; at = line.find('#', at + 1))
            if (at == 0 || line[at - 1] != '\\')
                return line.substr(0, at);
        return line;
    }

    std::string text_;
    std::size_t offset_ = 0;
    std::size_t number_ = 0;
    std::size_t first_ = 0; // the line where the statement starts
    bool in_comment_ = false;
};

class TgtReader {
  public:
    TgtReader(const Includes &includes, Outline &outline, ImportDraft &draft)
        : includes_(&includes), outline_(&outline), draft_(&draft), open_{&outline.root()} {}

    void read(std::string_view text, const std::string &file) {
        files_.emplace_back(file, outline_->admit(text, file), 0);
        while (!files_.empty()) {
            const auto statement = files_.back().next();
            where_ = files_.back().where();
            if (!statement)
                files_.pop_back();
            else if (statement->starts_with('<'))
                read_tag(*statement);
            else
                read_option(*statement);
        }
        if (open_.size() > 1)
            throw Error("{}: <{}> is never closed", open_.back()->where, open_.back()->key);
    }

  private:
    void read_tag(std::string_view tag) {
        if (tag.find('>') != tag.size() - 1)
            throw Error("{}: a tag must end in > and have its line to itself", where_);
        if (tag.starts_with("</")) {
            if (open_.size() == 1)
                throw Error("{}: this closes a block that was never opened", where_);
            return open_.pop_back();
        }
        const bool empty = tag.ends_with("/>");
        const auto [key, name] = split_first_word(tag.substr(1, tag.size() - (empty ? 3 : 2)));
        Stanza &block = outline_->add(*open_.back(), key, tgt_unquoted(name), where_);
        if (!empty)
            Outline::enter(open_, block);
    }

    void read_option(std::string_view line) {
        const std::string key(line.substr(0, line.find_first_of(" \t=")));
        std::string_view rest = without_blanks(line.substr(key.size()));
        rest = without_blanks(rest.substr(rest.starts_with('=') ? 1 : 0));
        if (rest.starts_with("<<"))
            throw Error("{}: here-documents cannot be imported; put the value in this line",
                        where_);
        const std::string value = tgt_unquoted(rest);
        if (lower(key) == "include" || lower(key) == "includeoptional")
            include(value, lower(key) != "include");
        else if (lower(key) == "params")
            read_parameters(value);
        else
            outline_->add(*open_.back(), key, value, where_);
    }

    // tgtd reads a number up to the first space, and ignores the rest.
    void read_parameters(const std::string &list) {
        for (const std::string &pair : split(list, ',')) {
            const std::string name(without_blanks(pair.substr(0, pair.find('='))));
            const std::string value = between(pair, "=", ",").value_or("");
            const auto [number, rest] = split_first_word(value);
            const bool cut = !rest.empty() && parse_unsigned(number) && !name.ends_with("_id") &&
                             name != "scsi_sn" && name != "product_rev";
            const Stanza &added =
                outline_->add(*open_.back(), kTgtParameter + name, cut ? number : value, where_);
            if (cut)
                draft_->report(added, "after which tgtd ignores the rest, for want of a comma");
        }
    }

    void include(const std::string &pattern, bool optional) {
        const std::size_t depth = files_.back().depth + 1;
        if (depth > kDeepestTgtInclude)
            throw Error("{}: includes can be nested {} deep", where_, kDeepestTgtInclude);
        if (pattern.empty() || printable(pattern) != pattern)
            throw Error("{}: include needs the name of a file", where_);
        seen_.insert(files_.front().file);
        IncludedFiles found = (*includes_)(pattern, files_.back().file);
        count_ += std::max<std::size_t>(found.size(), 1);
        if (count_ > kMostTgtFiles)
            throw Error("{}: a configuration can include {} files", where_, kMostTgtFiles);
        if (found.empty() && !optional && pattern.find_first_of("*?[{") == std::string::npos)
            throw Error("{}: there is no file {} to include", where_, pattern);
        if (found.empty())
            draft_->remark(fmt::format("{}: no file matches {}", where_, pattern));
        // Config::General reads a file only once.
        std::erase_if(found, [&](const auto &entry) {
            outline_->admit(entry.second, printable(entry.first));
            return !seen_.insert(printable(entry.first)).second;
        });
        std::ranges::reverse(found);
        for (const auto &[name, text] : found)
            files_.emplace_back(printable(name), without_byte_order_mark(text), depth);
    }

    const Includes *includes_;
    Outline *outline_;
    ImportDraft *draft_;
    std::vector<Stanza *> open_;
    std::vector<TgtLines> files_; // the last is being read
    std::set<std::string> seen_;
    std::size_t count_ = 0;
    std::string where_;
};

} // namespace

void read_tgt_syntax(std::string_view text, const std::string &file, const Includes &includes,
                     Outline &outline, ImportDraft &draft) {
    TgtReader(includes, outline, draft).read(text, file);
}

} // namespace strait
