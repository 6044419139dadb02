// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/rows.hpp"

#include <algorithm>

#include "bench/analysis/fields.hpp"
#include "bench/analysis/fio_output.hpp"
#include "bench/analysis/row_layout.hpp"

namespace strait::bench {
namespace {

bool starts_with_digit(std::string_view text) {
    return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

// "4.4 (afd2ff9)", "v4.6.2" or "Linux 6.12".
bool names_a_kernel(std::string_view line) {
    for (const std::string_view prefix : {"linux", "kernel", ":", " ", "v"})
        line.remove_prefix(line.starts_with(prefix) ? prefix.size() : 0);
    const std::size_t dot = line.find_first_not_of("0123456789");
    return dot > 0 && dot < line.size() && line[dot] == '.' &&
           starts_with_digit(line.substr(dot + 1));
}

class RowReader {
  public:
    explicit RowReader(const std::string &file) : results_{fs::path(file).stem(), "", {}} {}

    void add_line(const std::string &line) {
        if (auto job = parse_fio_terse(split_fields(line, ';')))
            return add_job(std::move(*job));
        end_jobs();
        const bool comment = line.starts_with('#');
        for (const char separator : kSeparators) {
            const Words fields = split_fields(line.substr(comment ? 1 : 0), separator);
            if (!comment && is_row(fields, separator))
                return add_row(fields, separator);
            if (auto layout = RowLayout::from_header(fields)) {
                layout_ = std::move(*layout);
                separator_ = separator;
                return;
            }
        }
        std::string unquoted = line;
        if (std::erase(unquoted, '"') % 2 != 0 && !comment &&
            is_row(split_fields(unquoted, separator_), separator_))
            throw Error(
                "a row has a quotation mark that does not close; a cell can have no line break");
        add_text(comment ? "" : join(split_fields(line, '\n')));
    }

    Results finish() {
        end_jobs();
        return std::move(results_);
    }

  private:
    // Prose has separators too, but not behind a first word and before a number. One that the file
    // has not used yet takes a whole row to be believed.
    [[nodiscard]] bool is_row(const Words &fields, char separator) const {
        const auto numbers = std::count_if(fields.begin() + 1, fields.end(), starts_with_digit);
        const bool one_word = fields[0].find(' ') == std::string::npos;
        if (separator != separator_)
            return one_word && numbers >= 3 && fields.size() >= layout_.size();
        return numbers >= 2 || (numbers == 1 && (one_word || fields.size() == layout_.size()));
    }

    void add_text(const std::string &line) {
        const std::string name = line.substr(0, line.find_last_not_of(':') + 1);
        const bool follows_gap = std::exchange(after_gap_, name.empty());
        if (name.empty())
            gap_since_row_ = true;
        else if (names_a_kernel(name) || (follows_gap && !names_a_kernel(heading_) &&
                                          name.find_first_of(" ;") == std::string::npos))
            heading_ = name;
        else
            prose_ = name;
    }

    // Prose between a kernel's rows is a remark, unless the same rows come again below it.
    [[nodiscard]] bool prose_is_heading(const std::string &path, const std::string &disk) const {
        const Boot &boot = results_.boots.back();
        return (gap_since_row_ && !names_a_kernel(boot.label)) ||
               std::ranges::any_of(
                   boot.runs, [&](const Run &run) { return run.name == path && run.disk == disk; });
    }

    void choose_boot(const std::string &path, const std::string &disk) {
        if (heading_.empty() && !prose_.empty() &&
            (results_.boots.empty() || prose_is_heading(path, disk)))
            heading_ = prose_;
        if (!heading_.empty() || results_.boots.empty())
            results_.boots.emplace_back().label = heading_.empty() ? results_.title : heading_;
        heading_.clear();
        prose_.clear();
        after_gap_ = gap_since_row_ = false;
    }

    void add_row(const Words &fields, char separator) {
        separator_ = separator;
        std::string label;
        Run run = layout_.read(fields, label);
        if (!label.empty() && (results_.boots.empty() || results_.boots.back().label != label))
            heading_ = label;
        choose_boot(run.name, run.disk);
        results_.boots.back().runs.push_back(std::move(run));
    }

    // Jobs of one run add up, and repeats must not.
    void add_job(FioJob job) {
        if (!jobs_.empty() && jobs_.back().disks != job.disks)
            end_jobs();
        if (job.disks.empty() && std::ranges::any_of(jobs_, [&](const FioJob &other) {
                return other.name == job.name && other.group == job.group;
            }))
            throw Error("'{}' comes again, as another job of one run or as a repeat; run fio with "
                        "--group_reporting or for JSON, and leave an empty line between repeats",
                        printable(job.name));
        if (jobs_.empty())
            choose_boot(job.name, "");
        jobs_.push_back(std::move(job));
    }

    void end_jobs() {
        if (!jobs_.empty())
            add_fio_jobs(std::exchange(jobs_, {}), results_.boots.back());
    }

    Results results_;
    RowLayout layout_;
    char separator_ = ';';
    std::string heading_; // of the boot that the next row starts
    std::string prose_;   // the last line since a row that is no sure heading
    bool after_gap_ = true;
    bool gap_since_row_ = false;
    std::vector<FioJob> jobs_; // of the last boot, and not yet in it
};

// As one field, that neither a reader of rows nor a spreadsheet takes for anything else.
std::string as_field(std::string_view text) {
    std::string field = printable(text);
    std::ranges::replace_if(field, [](char letter) { return letter == ';' || letter == '"'; }, '_');
    if (field.empty() || std::string_view("=+-@#> ").find(field[0]) != std::string_view::npos)
        field.insert(0, "_");
    return field;
}

} // namespace

Results parse_rows(std::string_view text, const std::string &file) {
    RowReader reader(file);
    const Words lines = table_lines(text);
    for (const std::string &line : lines) {
        try {
            reader.add_line(lower(line));
        } catch (const Error &error) {
            throw Error("{}:{}: {}", file, &line - lines.data() + 1, error.what());
        }
    }
    Results results = reader.finish();
    if (results.boots.empty())
        throw Error("{} has no results: neither strait-bench's, nor fio's, nor rows of {}", file,
                    kUsualColumns);
    return results;
}

std::string format_rows(const Results &results) {
    std::string text = fmt::format("# {}\n", kUsualColumns);
    for (const Boot &boot : results.boots) {
        std::string label = as_field(boot.label);
        if (!names_a_kernel(lower(label)))
            std::ranges::replace(label, ' ', '_');
        text += "\n" + label + "\n";
        for (const Run &run : boot.runs)
            text += fmt::format("{};{};{:.0f};{:.0f};{:.0f}\n", as_field(run.disk),
                                as_field(run.name), run.kib_per_second, run.iops, run.milliseconds);
        for (const Failure &failure : boot.failures)
            if (!failure.retried)
                text += fmt::format("_;{};0;0;0\n", as_field(failure.name));
    }
    return text;
}

} // namespace strait::bench
