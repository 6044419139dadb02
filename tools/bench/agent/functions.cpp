// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/functions.hpp"

#include <algorithm>

#include "common/files.hpp"

namespace strait::bench {

std::string kernel_functions(std::string_view kallsyms) {
    std::string functions;
    for (std::string_view rest = kallsyms; !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        const std::size_t kind = line.find(' ') + 1;
        if (std::string_view("tTwW").find(line.at(kind)) == std::string_view::npos ||
            line.substr(kind + 2).starts_with("__pfx_"))
            continue;
        const std::size_t tab = std::min(line.find('\t'), line.size());
        functions.append(line.substr(0, kind));
        if (tab < line.size())
            functions.append(line.substr(tab + 2, line.size() - tab - 3));
        functions.append(":").append(line.substr(kind + 2, tab - kind - 2)).append("\n");
    }
    return functions;
}

// Each line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH".
std::string daemon_files(std::string_view maps) {
    std::string files;
    for (const std::string &line : split(maps, '\n')) {
        if (line.find(" r-xp ") == std::string::npos)
            continue;
        files += fmt::format("{} daemon:{}\n{} unmapped:\n", line.substr(0, line.find('-')),
                             line.substr(line.find_last_of(" /") + 1),
                             between(line, "-", " ").value_or(""));
    }
    return files;
}

} // namespace strait::bench
