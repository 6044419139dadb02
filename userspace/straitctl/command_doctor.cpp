// SPDX-License-Identifier: GPL-2.0
// doctor.
#include <unistd.h>

#include <thread>

#include "straitctl/commands.hpp"
#include "straitctl/doctor.hpp"
#include "straitctl/output.hpp"

namespace strait {

int run_doctor(const Context &context) {
    std::optional<fs::path> file;
    if (geteuid() == 0 && (present(context.file) || context.file != kDefaultConfig))
        file = context.file;
    else if (present(context.file))
        remark(fmt::format("only root can compare {} with what is running", context.file));
    const std::vector<Finding> findings = examine(
        context.machine, [] { std::this_thread::sleep_for(std::chrono::seconds(1)); }, file);
    Json list = Json::array();
    std::string text;
    for (const Finding &finding : findings) {
        list.push_back(
            {{"check", finding.check}, {"problem", finding.problem}, {"remedy", finding.remedy}});
        text += fmt::format("{}\n  remedy: {}\n", printable(finding.problem),
                            printable(finding.remedy));
    }
    if (context.json)
        print_json({{"findings", list}});
    else
        print_text(findings.empty() ? "nothing found\n" : text);
    return findings.empty() ? 0 : 3;
}

} // namespace strait
