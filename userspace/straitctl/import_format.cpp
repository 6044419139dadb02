// SPDX-License-Identifier: GPL-2.0
// Tells which target a configuration file is for.
#include "straitctl/import_outline.hpp"
#include "straitctl/importers.hpp"

namespace strait {

std::optional<ImportFormat> guess_import_format(std::string_view text) {
    using enum ImportFormat;
    static const std::map<std::string, ImportFormat> openings{
        {"handler", Scst},  {"target_driver", Scst}, {"device_group", Scst},
        {"[handler", Scst}, {"<target", Tgt},        {"default-driver", Tgt},
        {"include", Tgt},   {"includeoptional", Tgt}};
    text = without_byte_order_mark(text);
    if (const std::size_t first = text.find_first_not_of(" \t\r\n");
        first != std::string_view::npos && text[first] == '{')
        return Targetcli;
    while (!text.empty()) {
        const std::string_view line = without_blanks(take_line(text));
        const auto found = openings.find(lower(line.substr(0, line.find_first_of(" \t="))));
        if (found != openings.end())
            return found->second;
    }
    return std::nullopt;
}

} // namespace strait
