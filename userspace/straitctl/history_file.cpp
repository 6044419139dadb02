// SPDX-License-Identifier: GPL-2.0
// The history as a file. Documentation/architecture.md has its format.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "common/json.hpp"
#include "straitctl/history.hpp"

namespace strait {
namespace {

constexpr const char *kHistoryFormat = "straitctl history";
constexpr int kHistoryVersion = 1;
constexpr std::size_t kLargestHistory = std::size_t{1} << 30U;
constexpr std::array<std::string_view, 4> kSeenWords{"not_yet", "never", "maybe", "logged_in"};

fs::path history_file(const Machine &machine) {
    return machine.root / "var/lib/strait/history.json";
}

std::uint64_t whole_number(const Json &value, std::uint64_t highest, const std::string &file) {
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() > highest)
        throw Error("{} has a number that is not from 0 to {}", file, highest);
    return value;
}

Seen parse_seen(const std::string &word, const std::string &file) {
    const auto *found = std::ranges::find(kSeenWords, word);
    if (found == kSeenWords.end())
        throw Error("{} has the unknown state '{}'", file, printable(word));
    return static_cast<Seen>(found - kSeenWords.begin());
}

} // namespace

History parse_history(std::string_view text, const std::string &file) try {
    const Json saved = parse_json_file(text, file, kHistoryFormat, kHistoryVersion);
    History history;
    history.boot = saved.at("boot");
    for (const Json &disk : saved.at("disks"))
        history.disks[disk.at("serial")] = {disk.at("name"),
                                            disk.at("wwn"),
                                            {disk.at("path"), disk.at("id"), disk.at("id_boot"),
                                             whole_number(disk.at("bytes"), UINT64_MAX, file)},
                                            disk.at("block_size"),
                                            disk.at("block_size_chosen"),
                                            disk.at("superseded"),
                                            disk.value("inquiry", Settings())};
    for (const Json &lun : saved.at("luns"))
        history.luns[lun.at("target")][lun.at("initiator")]
                    [static_cast<unsigned>(whole_number(lun.at("lun"), UINT32_MAX, file))] = {
            lun.at("disk"), lun.at("wwn"), parse_seen(lun.at("seen"), file), lun.at("chap")};
    return history;
} catch (const Json::exception &error) {
    throw Error("{} is damaged: {}", file, between(error.what(), "] ", "\n").value_or(""));
}

std::string format_history(const History &history) {
    Words disks;
    for (const auto &[serial, disk] : history.disks) {
        Json record{{"serial", serial},
                    {"name", disk.name},
                    {"wwn", disk.wwn},
                    {"path", disk.medium.path},
                    {"id", disk.medium.id},
                    {"id_boot", disk.medium.boot},
                    {"bytes", disk.medium.bytes},
                    {"block_size", disk.block_size},
                    {"block_size_chosen", disk.block_size_chosen},
                    {"superseded", disk.superseded}};
        if (!disk.inquiry.empty())
            record["inquiry"] = disk.inquiry;
        disks.push_back(format_json(record));
    }
    Words luns;
    for (const auto &[target, initiators] : history.luns)
        for (const auto &[initiator, numbers] : initiators)
            for (const auto &[number, lun] : numbers)
                luns.push_back(
                    format_json({{"target", target},
                                 {"initiator", initiator},
                                 {"lun", number},
                                 {"disk", lun.disk},
                                 {"wwn", lun.wwn},
                                 {"seen", kSeenWords.at(static_cast<std::size_t>(lun.seen))},
                                 {"chap", lun.chap}}));
    // A record on each line, for grep.
    return fmt::format("{{\"format\":\"{}\",\"version\":{},\"boot\":{},\n"
                       "\"disks\":[\n{}\n],\n\"luns\":[\n{}\n]}}\n",
                       kHistoryFormat, kHistoryVersion, format_json(history.boot),
                       join(disks, ",\n"), join(luns, ",\n"));
}

History load_history(const Machine &machine) try {
    const fs::path file = history_file(machine);
    return present(file) ? parse_history(read_file(file, kLargestHistory), file) : History();
} catch (const Error &error) {
    throw Error("{}. Mend it, or remove it to forget all LUN numbers and serial numbers that are "
                "not in use",
                error.what());
}

void save_history(const Machine &machine, const History &history) {
    const fs::path file = history_file(machine);
    if (const std::string text = format_history(history);
        !present(file) || read_file(file, kLargestHistory) != text)
        StagedFile(file, text, kReadable).commit();
}

} // namespace strait
