// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/csv.hpp"

#include <algorithm>
#include <set>

#include "bench/analysis/fields.hpp"
#include "bench/analysis/metrics.hpp"

namespace strait::bench {
namespace {

// A spreadsheet would run what starts like a formula, even in quotes.
bool is_formula(std::string_view text) {
    const std::size_t first = text.find_first_not_of(' ');
    return first != std::string::npos &&
           std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

std::string csv_text(std::string_view text) {
    const std::string plain = printable(text);
    std::string cell = is_formula(plain) ? "\"'" : "\"";
    for (const char letter : plain)
        cell.append(letter == '"' ? 2 : 1, letter);
    return cell + '"';
}

// Those of the first release keep their places.
Words csv_columns(const Results &results) {
    Words columns{"label", "boot", "case", "disk"};
    columns.insert(columns.end(), kFactors.begin(), kFactors.end());
    std::ranges::transform(metrics(), std::back_inserter(columns), &Metric::name);
    columns.insert(std::ranges::find(columns, "interrupts"), "milliseconds");
    columns.emplace_back("error");

    std::set<std::string> others;
    for (const Boot &boot : results.boots) {
        for (const Run &run : boot.runs)
            for (const auto &[key, value] : run.factors)
                others.insert(key);
        for (const Failure &failure : boot.failures)
            for (const auto &[key, value] : failure.factors)
                others.insert(key);
    }
    for (const std::string &column : columns)
        others.erase(column);
    columns.insert(columns.end(), others.begin(), others.end());
    return columns;
}

Facts quoted_cells(Facts texts, const Facts &factors) {
    texts.insert(factors.begin(), factors.end());
    for (auto &[column, text] : texts)
        text = csv_text(text);
    return texts;
}

Facts cells_of(const Run &run) {
    Facts cells = quoted_cells({{"case", run.name}, {"disk", run.disk}}, run.factors);
    cells["iops"] = "0.000";
    for (const Metric &metric : metrics())
        if (const auto value = metric.of(run))
            cells[metric.name] = fmt::format("{:.3f}", *value);
    cells["milliseconds"] = fmt::format("{:.0f}", run.milliseconds);
    return cells;
}

struct CsvHeading {
    std::size_t line = 0;
    char separator = ',';
    Words columns;
};

// Ours, if it differs from that only in what stands between its words.
std::string column_meant(const std::string &name) {
    const auto letters = [](std::string text) {
        std::erase_if(text,
                      [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
        return text;
    };
    const Words known = csv_columns({});
    const auto found = std::ranges::find(known, letters(name), letters);
    return found != known.end() ? *found : name;
}

std::optional<CsvHeading> find_heading(const Words &lines) {
    constexpr std::size_t kMostAbove = 50;
    for (std::size_t i = 0; i < std::min(lines.size(), kMostAbove); i++) {
        for (const char separator : kSeparators) {
            Words columns = split_fields(lower(lines[i]), separator);
            if (std::ranges::count(columns, "case") != 0 &&
                std::ranges::count(columns, "boot") != 0) {
                std::ranges::transform(columns, columns.begin(), column_meant);
                return CsvHeading{i, separator, std::move(columns)};
            }
        }
    }
    return std::nullopt;
}

class CsvReader {
  public:
    CsvReader(CsvHeading heading, const std::string &file)
        : heading_(std::move(heading)), file_(file), results_{fs::path(file).stem(), "", {}} {
        if (std::ranges::count(heading_.columns, "iops") == 0)
            throw Error("{}:{}: the heading has no column 'iops'", file, heading_.line + 1);
    }

    void add_line(const std::string &line, std::size_t number) {
        place_ = fmt::format("{}:{}", file_, number);
        Facts cells = cells_in(line);
        if (cells.empty() || lower(cells["case"]) == "case")
            return;
        if (cells["case"].empty() || cells["boot"].empty())
            throw Error("{}: a line needs a case and a boot", place_);

        Run run;
        run.name = cells["case"];
        Boot &boot =
            boot_of(cells.contains("label") ? cells["label"] : results_.title, cells["boot"]);
        for (const auto &[column, text] : cells)
            take(column, text, run);
        if (cells.contains("error"))
            boot.failures.push_back({run.name, cells["error"], run.factors});
        else if (cells.contains("iops"))
            boot.runs.push_back(std::move(run));
        else
            boot.failures.push_back({run.name, "it has no IOPS", run.factors});
    }

    Results finish() {
        if (results_.boots.empty())
            throw Error("{} has a heading, and no runs", file_);
        return std::move(results_);
    }

  private:
    // Without the empty ones.
    [[nodiscard]] Facts cells_in(const std::string &line) const {
        const Words fields = split_fields(line, heading_.separator);
        if (fields.size() > heading_.columns.size())
            throw Error("{}: the line has {} fields, and the heading {}", place_, fields.size(),
                        heading_.columns.size());
        Facts cells;
        for (std::size_t i = 0; i < fields.size(); i++) {
            const bool guarded = fields[i].starts_with('\'') && is_formula(fields[i].substr(1));
            if (!fields[i].empty() && !heading_.columns[i].empty())
                cells[heading_.columns[i]] = fields[i].substr(guarded ? 1 : 0);
        }
        return cells;
    }

    Boot &boot_of(const std::string &label, const std::string &number) {
        const auto [place, fresh] = boots_.emplace(std::pair(label, number), boots_.size());
        if (fresh)
            results_.boots.emplace_back().label = label;
        return results_.boots[place->second];
    }

    // Only a file whose separator is no comma can have a decimal comma, and then it has no point.
    double number_of(const std::string &text) {
        const std::size_t at = text.find_first_of(".,");
        if (mark_ == '\0' && at != std::string::npos)
            mark_ = heading_.separator == ',' ? '.' : text[at];
        const auto value = parse_decimal(text, mark_ == '\0' ? '.' : mark_);
        if (!value)
            throw Error("{}: '{}' is no plain number; save it without marks between thousands",
                        place_, printable(text.substr(0, 40)));
        return *value;
    }

    void take(const std::string &column, const std::string &text, Run &run) {
        const auto metric = std::ranges::find(metrics(), column, &Metric::name);
        if (metric != metrics().end())
            metric->set(run, number_of(text));
        else if (column == "milliseconds")
            run.milliseconds = number_of(text);
        else if (column == "disk")
            run.disk = text;
        else if (column != "label" && column != "boot" && column != "case" && column != "error")
            run.factors[column] = text;
    }

    CsvHeading heading_;
    std::string file_;
    std::string place_;
    char mark_ = '\0';
    Results results_;
    std::map<std::pair<std::string, std::string>, std::size_t> boots_;
};

} // namespace

std::string format_csv(const Results &results) {
    const Words columns = csv_columns(results);
    // A factor's name may come from anybody's file.
    Words line = columns;
    for (auto name = std::ranges::find(line, "error") + 1; name != line.end(); ++name)
        *name = csv_text(*name);
    std::string text = join(line, ",") + "\r\n";

    for (const Boot &boot : results.boots) {
        const auto add = [&](Facts cells) {
            cells["label"] = csv_text(boot.label);
            cells["boot"] = std::to_string(&boot - results.boots.data() + 1);
            std::ranges::transform(columns, line.begin(),
                                   [&](const std::string &column) { return cells[column]; });
            text += join(line, ",") + "\r\n";
        };
        for (const Run &run : boot.runs)
            add(cells_of(run));
        for (const Failure &failure : boot.failures)
            if (!failure.retried)
                add(quoted_cells({{"case", failure.name}, {"error", failure.error}},
                                 failure.factors));
    }
    return text;
}

bool is_own_csv(std::string_view text) {
    return find_heading(table_lines(text.substr(0, 1U << 16U))).has_value();
}

Results parse_csv(std::string_view text, const std::string &file) {
    const Words lines = table_lines(text);
    const auto heading = find_heading(lines);
    if (!heading)
        throw Error("{} has no heading with 'boot' and 'case'", file);
    CsvReader reader(*heading, file);
    for (std::size_t i = heading->line + 1; i < lines.size(); i++)
        reader.add_line(lines[i], i + 1);
    return reader.finish();
}

} // namespace strait::bench
