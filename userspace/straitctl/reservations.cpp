// SPDX-License-Identifier: GPL-2.0
#include "straitctl/reservations.hpp"

#include <algorithm>
#include <array>
#include <fstream>

namespace strait {
namespace {

// targetcli's on Debian, its own elsewhere, and LIO's.
constexpr std::array kDatabases{"/etc/rtslib-fb-target", "/etc/target", "/var/target"};

} // namespace

void choose_database(const fs::path &lio) {
    if (read_value(lio / "dbroot") == kDatabases.back()) {
        const auto *folder =
            std::ranges::find_if(kDatabases, [](const char *path) { return present(path); });
        // If LIO refuses, as older ones do once a fabric is loaded, its default serves as well.
        if (folder != kDatabases.end())
            std::ofstream(lio / "dbroot") << *folder;
    }
    const fs::path database = read_value(lio / "dbroot").value_or(kDatabases.back());
    std::error_code ignored;
    fs::create_directories(database / "pr", ignored);
    fs::create_directories(database / "alua", ignored);
}

void restore_reservations(const fs::path &disk) {
    const std::string serial =
        between(read_value(disk / "wwn/vpd_unit_serial").value_or(""), ": ", "\n").value_or("");
    Words folders(kDatabases.begin(), kDatabases.end());
    folders.push_back(read_value(disk / "../../../dbroot").value_or(kDatabases.back()));

    // The database may have been elsewhere before the reboot.
    fs::path newest;
    for (const std::string &folder : folders)
        if (const fs::path file = fs::path(folder) / "pr" / ("aptpl_" + serial);
            serial.find('/') == std::string::npos && fs::is_regular_file(file) &&
            (newest.empty() || fs::last_write_time(file) > fs::last_write_time(newest)))
            newest = file;
    if (newest.empty())
        return;

    // LIO does not shorten the file, so what follows a NUL is stale.
    const std::string text = read_file(newest);
    Words fields;
    for (const std::string &line : split(text.substr(0, text.find('\0')), '\n')) {
        if (line.starts_with("PR_REG_START:"))
            fields.clear();
        else if (line.starts_with("PR_REG_END:"))
            write_value(disk / "pr/res_aptpl_metadata", join(fields, ","));
        else
            fields.push_back(line);
    }
}

std::set<std::string> read_registrants(const fs::path &disk) {
    std::set<std::string> initiators;
    for (const auto &[file, before] :
         {std::pair{"pr/res_pr_registered_i_pts", " Node: "}, {"pr/res_holder", " Initiator: "}})
        for (const std::string &line : split(read_value(disk / file).value_or(""), '\n'))
            // An iSCSI name is followed by its session's ISID.
            if (const auto name = between(line, before, " "))
                initiators.insert(name->substr(0, name->find(',')));
    return initiators;
}

} // namespace strait
