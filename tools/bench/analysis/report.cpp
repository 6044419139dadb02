// SPDX-License-Identifier: GPL-2.0
#include <algorithm>

#include "bench/analysis/commands.hpp"
#include "bench/analysis/csv.hpp"
#include "bench/analysis/formats.hpp"
#include "bench/analysis/rows.hpp"

namespace strait::bench {
namespace {

struct Format {
    const char *name;
    const char *ending;
    std::string (*write)(const Results &);
};

const std::vector<Format> kFormats{{"html", ".html", format_html},
                                   {"markdown", ".md", format_markdown},
                                   {"csv", ".csv", format_csv},
                                   {"rows", ".txt", format_rows},
                                   {"svg", ".svg", format_svg}};

const Format &choose_format(const ReportOptions &options) {
    const std::string name =
        options.format.empty() && options.output.empty() ? "markdown" : lower(options.format);
    Words known;
    for (const Format &format : kFormats) {
        if (name.empty() ? lower(fs::path(options.output).extension().string()) == format.ending
                         : name == format.name)
            return format;
        known.push_back(fmt::format("{} ({})", format.name, format.ending));
    }
    throw Error("choose a --format, or an --output that ends like one: {}", join(known));
}

} // namespace

int run_report(const ReportOptions &options) {
    const Format &format = choose_format(options);
    for (const std::string &file : options.files)
        if (std::error_code ignored; fs::equivalent(file, options.output, ignored))
            throw Error("the report would replace its own source, {}", file);

    const std::string text = format.write(load_all(options.files));
    if (options.output.empty())
        print_text(text);
    else
        StagedFile(options.output, text, kReadable).commit();
    return 0;
}

} // namespace strait::bench
