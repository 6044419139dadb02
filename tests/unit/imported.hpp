// SPDX-License-Identifier: GPL-2.0
// What the tests of the importers of SCST's and tgt's files share.
#pragma once

#include <boost/algorithm/string/replace.hpp>

#include "straitctl/importers.hpp"
#include "unit/scratch.hpp"

namespace strait {

// The result as it reads back once it has been written.
struct Imported {
    Imported(const Config &made, const Words &lost)
        : text(format_config(made, Secrets::Shown)), config(parse_config(text, "converted")),
          left_out(join(lost, "\n")), remarks(join(made.remarks, "\n")) {}

    [[nodiscard]] const Target &target() const { return config.targets.begin()->second; }
    [[nodiscard]] bool is_open() const { return target().settings.contains("generate_node_acls"); }

    std::string text;
    Config config;
    std::string left_out;
    std::string remarks;
};

// The same file, as other editors would save it.
inline Words resaved(const std::string &text) {
    return {boost::replace_all_copy(text, "\n", "\r\n"),
            boost::replace_all_copy(text, "\n", "\r"),
            boost::replace_all_copy(text, "\n", " \t# caf\xe9 \" { <\n"),
            boost::replace_all_copy(text, " ", "\t"),
            "\xef\xbb\xbf" + text,
            text.substr(0, text.size() - 1)};
}

} // namespace strait
