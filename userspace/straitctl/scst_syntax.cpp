// SPDX-License-Identifier: GPL-2.0
// Reads scst.conf: a statement to a line, and blocks in braces.
#include "straitctl/scst.hpp"

namespace strait {
namespace {

class ScstReader {
  public:
    ScstReader(Outline &outline, ImportDraft &draft)
        : outline_(&outline), draft_(&draft), open_{&outline.root()} {}

    void read(std::string_view text, const std::string &file) {
        for (std::size_t number = 1; !text.empty(); number++) {
            const std::string_view line = without_blanks(take_line(text));
            if (line.empty() && !in_statement())
                continue;
            if (!in_statement())
                where_ = fmt::format("{}:{}", file, number);
            if (read_line(line))
                end_statement();
        }
        end_statement();
        if (open_.size() > 1)
            throw Error("{}: the block of {} has no closing brace", open_.back()->where,
                        open_.back()->key);
    }

  private:
    [[nodiscard]] bool in_statement() const { return in_word_ || !words_.empty(); }

    // False if it goes on in the next line.
    bool read_line(std::string_view line) {
        if (!in_statement() && line.starts_with('['))
            throw Error(
                "{}: this is the format of SCST 1, which 'scstadmin -write_config' converts",
                where_);
        for (std::size_t at = 0; at < line.size(); at++) {
            if (line[at] == '#')
                return check_comment();
            if (line[at] != '\\')
                read_character(line[at]);
            else if (++at < line.size())
                append(line[at]);
            else
                return false;
        }
        return true;
    }

    // scstadmin takes the character before it for a part of the comment.
    [[nodiscard]] bool check_comment() const {
        if (in_word_)
            throw Error("{}: a # needs a space before it if it starts a comment, and else a "
                        "backslash, even in quotes",
                        where_);
        return true;
    }

    void read_character(char c) {
        const bool blank = c == ' ' || c == '\t';
        if (c == '"' && (quoted_ || !in_word_)) {
            quoted_ = !quoted_;
            in_word_ = quoted_;
            if (quoted_)
                words_.emplace_back();
        } else if (quoted_ || (!blank && c != '{' && c != '}')) {
            append(blank ? ' ' : c);
        } else if (blank) {
            in_word_ = false;
        } else {
            end_statement();
            read_brace(c == '{');
        }
    }

    void append(char c) {
        if (!in_word_)
            words_.emplace_back();
        in_word_ = true;
        words_.back() += c;
    }

    void read_brace(bool opens) {
        if (opens && last_ == nullptr)
            throw Error("{}: this opening brace follows no statement", where_);
        if (!opens && open_.size() == 1)
            throw Error("{}: this closing brace has no opening one", where_);
        if (opens)
            Outline::enter(open_, *last_);
        else
            open_.pop_back();
        last_ = nullptr;
    }

    void end_statement() {
        if (quoted_)
            throw Error("{}: a quote is not closed", where_);
        in_word_ = false;
        if (words_.empty())
            return;
        std::string key = words_.front();
        // In sysfs, further ones have a number.
        if (lower(key).starts_with("incominguser") || lower(key).starts_with("allowed_portal"))
            key.erase(key.find_last_not_of("0123456789") + 1);
        last_ = &outline_->add(*open_.back(), key, join({words_.begin() + 1, words_.end()}, " "),
                               where_);
        words_.clear();
        if (!last_->children.empty())
            draft_->report(*last_, "whose block scstadmin replaces with the one at " + where_);
        last_->children.clear();
        last_->where = where_;
    }

    Outline *outline_;
    ImportDraft *draft_;
    std::vector<Stanza *> open_;
    Stanza *last_ = nullptr; // that a brace would open the block of
    std::string where_;
    Words words_;
    bool in_word_ = false;
    bool quoted_ = false;
};

} // namespace

void read_scst_syntax(std::string_view text, const std::string &file, Outline &outline,
                      ImportDraft &draft) {
    ScstReader(outline, draft).read(outline.admit(text, file), file);
}

} // namespace strait
