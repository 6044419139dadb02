// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/undo.hpp"

#include <nlohmann/json.hpp>
#include <sys/stat.h>

#include <algorithm>
#include <span>

#include "common/output.hpp"

namespace strait::bench {
namespace {

constexpr const char *kFormat = "strait-bench agent";
// A module stays in use for a moment after its last session, and a SCSI host after its removal.
constexpr Seconds kPatience{20};

std::string inode_of(const fs::path &file) {
    struct stat status{};
    return stat(file.c_str(), &status) == 0 ? std::to_string(status.st_ino) : "";
}

// A file of configfs gets a new inode whenever it is looked up. There, users choose the names.
bool is_same_file(const std::string &file, const std::string &inode) {
    if (file.starts_with(kMachine.configfs().string()))
        return present(file);
    return !inode.empty() && inode_of(file) == inode;
}

// From words of NAME=VALUE.
Facts noted_parameters(std::span<const std::string> words) {
    Facts parameters;
    for (const std::string &word : words)
        parameters[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    return parameters;
}

} // namespace

Undo::Undo(fs::path journal) : journal_(std::move(journal)) {
    if (!present(journal_))
        return;
    parse_json_file(read_file(journal_), journal_, kFormat, 1).at("steps").get_to(steps_);
    take_back();
}

void Undo::save() const {
    if (steps_.empty())
        fs::remove(journal_);
    else
        StagedFile(journal_, format_json({{"format", kFormat}, {"version", 1}, {"steps", steps_}}),
                   kPrivate)
            .commit();
}

void Undo::note(Words step) {
    steps_.push_back(std::move(step));
    save();
}

void Undo::make_folders(const fs::path &path) {
    fs::path folder;
    for (const fs::path &part : path) {
        folder /= part;
        if (present(folder))
            continue;
        note({"remove", folder});
        if (mkdir(folder.c_str(), 0755) != 0)
            throw SystemError("make " + folder.string(), errno);
    }
}

void Undo::make_link(const fs::path &target, const fs::path &link) {
    note({"remove", link});
    if (symlink(target.c_str(), link.c_str()) != 0)
        throw SystemError("make " + link.string(), errno);
}

void Undo::set(const fs::path &file, const std::string &value) {
    const std::string before = read_value(file).value_or("");
    if (before == value)
        return;
    write_later(file, before);
    write_value(file, value);
}

// NOLINTNEXTLINE(misc-no-recursion): modules cannot depend on each other in a circle
void Undo::note_dependencies(const std::string &module) {
    for (std::string needed : split(module_info(module, "depends"), ',')) {
        std::ranges::replace(needed, '-', '_');
        if (needed.empty() || kMachine.has_module(needed) ||
            std::ranges::count(steps_, Words{"release", needed}) != 0)
            continue;
        note_dependencies(needed);
        note({"release", needed});
    }
}

void Undo::load_module(const std::string &name, const std::string &options) {
    if (kMachine.has_module(name))
        return;
    note_dependencies(name);
    note({"unload", name});
    kMachine.load_module(name, options);
}

void Undo::unload_module(const std::string &name) {
    if (!kMachine.has_module(name))
        return;
    Words step{"load", name};
    for (const auto &[parameter, value] : parameters_of(name))
        step.push_back(fmt::format("{}={}", parameter, value));
    note(std::move(step));
    if (!kMachine.unload_module(name))
        throw Error("the module {} is in use; stop its targets first", name);
}

Child &Undo::start(const Words &command) {
    Child &child = children_.emplace_back(command);
    note({"stop"});
    return child;
}

void Undo::write_later(const fs::path &file, const std::string &value) {
    note({"write", file, value, inode_of(file)});
}

void Undo::await_removal_later(const fs::path &file) {
    note({"await", file, inode_of(file)});
}

void Undo::run_later(Words command) {
    command.insert(command.begin(), "run");
    note(std::move(command));
}

void Undo::perform(const Words &step) {
    const std::string &verb = step.at(0);
    if (verb == "remove") {
        if (std::remove(step.at(1).c_str()) != 0 && errno != ENOENT)
            throw SystemError("remove " + step[1], errno);
    } else if (verb == "write") {
        if (is_same_file(step.at(1), step.at(3)) && read_value(step[1]) != step[2])
            write_value(step[1], step[2]);
    } else if (verb == "await") {
        wait_until([&] { return !present(step.at(1)) || inode_of(step[1]) != step.at(2); },
                   kPatience);
    } else if (verb == "load") {
        kMachine.load_module(step.at(1));
        restore_parameters(step[1], noted_parameters(std::span(step).subspan(2)));
    } else if (verb == "release") {
        static_cast<void>(kMachine.unload_module(step.at(1)));
    } else if (verb == "unload") {
        // If somebody else has taken to using it, it is theirs.
        wait_until([&] { return kMachine.unload_module(step.at(1)); }, kPatience);
    } else if (verb == "run") {
        run_program({step.begin() + 1, step.end()});
    } else if (!children_.empty()) {
        // Those of a killed agent have died with it.
        children_.back().stop(SIGKILL, Seconds(20));
        children_.pop_back();
    }
}

void Undo::take_back() {
    std::string first_failure;
    for (std::size_t left = steps_.size(); left-- > 0;) {
        try {
            perform(steps_[left]);
            steps_.erase(steps_.begin() + static_cast<std::ptrdiff_t>(left));
            save();
        } catch (const Error &error) {
            if (first_failure.empty())
                first_failure = error.what();
        }
    }
    if (!first_failure.empty())
        throw Error("cannot clear up: {} (what is left is listed in {})", first_failure,
                    journal_.string());
}

} // namespace strait::bench
