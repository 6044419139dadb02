// SPDX-License-Identifier: GPL-2.0
#include "straitctl/ownership.hpp"

#include <algorithm>

#include "straitctl/config.hpp"

namespace strait {
namespace {

constexpr std::string_view kManagedHeader = "straitctl managed 2";
constexpr std::string_view kFirstManagedHeader = "straitctl managed 1";
constexpr std::string_view kFileLine = "file ";
constexpr std::size_t kLargestNote = std::size_t{1} << 30U;

bool is_gone(const std::string &file) {
    std::error_code ignored;
    return !fs::is_regular_file(file, ignored);
}

} // namespace

ManagedByFile parse_managed(std::string_view text, const std::string &name) {
    const Words lines = split(text, '\n');
    if (lines.empty() || (lines[0] != kManagedHeader && lines[0] != kFirstManagedHeader))
        throw Error(
            "{} is from another straitctl; remove it, and what the configuration does not name "
            "will be left alone",
            name);
    ManagedByFile files;
    std::string file;
    for (auto line = lines.begin() + 1; line != lines.end(); ++line) {
        if (line->starts_with(kFileLine))
            file = line->substr(kFileLine.size());
        else
            files[file].insert(*line);
    }
    return files;
}

Ownership::Ownership(const Machine &machine, const fs::path &file,
                     const std::set<std::string> &disks)
    : note_(machine.notes() / "managed"),
      file_(printable(fs::absolute(file).lexically_normal().string())) {
    if (present(note_))
        others_ = parse_managed(read_file(note_, kLargestNote), note_);

    const auto is_this_file = [&](const std::string &name) {
        std::error_code ignored;
        return name == file_ || fs::equivalent(name, file_, ignored);
    };
    std::erase_if(others_, [&](const auto &entry) {
        const auto &[name, keys] = entry;
        const auto is_noted = [&](const std::string &disk) { return entry.second.contains(disk); };
        const bool ours = is_this_file(name.empty() ? kDefaultConfig : name) ||
                          (is_gone(name) && std::ranges::any_of(disks, is_noted));
        if (ours)
            own_.insert(keys.begin(), keys.end());
        return ours;
    });
}

std::map<std::string, std::string> Ownership::shared() const {
    std::map<std::string, std::string> files;
    for (const auto &[name, keys] : others_)
        if (const std::string file = name.empty() ? kDefaultConfig : name; !is_gone(file))
            for (const std::string &key : keys)
                files.emplace(key, file);
    return files;
}

void Ownership::save(const Managed &own) const {
    ManagedByFile files = others_;
    files[file_] = own;
    std::string text(kManagedHeader);
    for (const auto &[name, keys] : files) {
        text.append("\n").append(kFileLine).append(name);
        for (const std::string &key : keys)
            text.append("\n").append(key);
    }
    StagedFile(note_, text + "\n", kReadable).commit();
}

} // namespace strait
