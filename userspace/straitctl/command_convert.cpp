// SPDX-License-Identifier: GPL-2.0
// dump and import.
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "straitctl/commands.hpp"
#include "straitctl/dump.hpp"
#include "straitctl/importers.hpp"
#include "straitctl/output.hpp"
#include "straitctl/saved_copy.hpp"

namespace strait {
namespace {

void deliver(const Context &context, const Config &config, const ConvertOptions &options) {
    if (options.output.empty()) {
        const std::string text = format_config(config, Secrets::Hidden);
        print_text(context.json ? toml_to_json(text) : text);
        if (config.has_secrets())
            remark("CHAP secrets are hidden; --output writes them to a private file");
        return;
    }

    const Descriptor lock = present(options.output) && present(context.machine.notes())
                                ? lock_target(context.machine)
                                : Descriptor(-1);
    const bool replaces = fs::is_regular_file(options.output);
    if (replaces)
        keep_previous(options.output);
    StagedFile(options.output, format_config(config, Secrets::Shown), kPrivate).commit();
    if (replaces)
        remark(fmt::format("what was in {} is now in {}", options.output,
                           previous_of(options.output).string()));
}

// A group beside the default one is most likely one of two heads'.
void warn_of_active_groups(const Config &config) {
    Words names;
    for (const auto &[disk_name, disk] : config.disks)
        for (const auto &[name, group] : disk.groups)
            if (const auto state = group.settings.find("state");
                group.id != 0 && state != group.settings.end() && serves_io(state->second))
                names.push_back(fmt::format("{} of {}", name, disk_name));
    if (!names.empty())
        remark(
            fmt::format("these ALUA groups will be active after every boot: {}. If another machine "
                        "may serve the disks by then, take their state out, or use [heads]",
                        some_of(names)));
}

std::string default_input(const Machine &machine) {
    const std::vector<fs::path> files = saveconfig_files(machine);
    const auto found = std::ranges::find_if(files, present);
    if (found == files.end())
        throw Error(
            "there is neither {} nor {}; name a saveconfig.json, an scst.conf or a targets.conf",
            files.front().string(), files.back().string());
    if (*found != files.back() && present(files.back()) &&
        read_file(*found) != read_file(files.back()))
        remark(
            fmt::format("reading {}; {} differs from it", found->string(), files.back().string()));
    return *found;
}

IncludedFiles read_included(const std::string &pattern, const std::string &from) {
    glob_t matches{};
    const fs::path path = fs::path(from).parent_path() / pattern;
    glob((fs::is_directory(path) ? path / "*" : path).c_str(), 0, nullptr, &matches);
    const std::span paths(matches.gl_pathv, matches.gl_pathc);
    const Words names(paths.begin(), paths.end());
    globfree(&matches);
    IncludedFiles files;
    for (const std::string &name : names)
        if (fs::is_regular_file(name))
            files.emplace_back(name, read_file(name));
    return files;
}

Config convert_file(const Machine &machine, const std::string &file, Words &left_out) {
    const std::string text = read_file(file);
    const auto format = guess_import_format(text);
    if (format == ImportFormat::Scst)
        return parse_scst_conf(text, file, left_out);
    if (format == ImportFormat::Tgt)
        return parse_targets_conf(text, file, left_out, read_included);
    if (!format && !file.ends_with(".json"))
        throw Error(
            "{} is no saveconfig.json of targetcli, no scst.conf, and no targets.conf of tgt",
            file);
    Config config = parse_saveconfig(text, file, left_out);
    adopt_running_identities(machine, config);
    return config;
}

} // namespace

int run_dump(const Context &context, const ConvertOptions &options) {
    if (geteuid() != 0 && context.machine.root == "/")
        throw Error("only root can read all of the target's settings");
    Words left_out;
    const Config config = read_for_dump(context.machine, left_out);
    deliver(context, config, options);
    warn_of_active_groups(config);
    for (const std::string &what : left_out)
        remark("left out, since the file has no way to say it: " + what);
    return 0;
}

int run_import(const Context &context, const ConvertOptions &options) {
    Words left_out;
    const Config config = convert_file(
        context.machine, options.input.empty() ? default_input(context.machine) : options.input,
        left_out);
    for (const std::string &what : left_out)
        remark("cannot convert " + what);
    if (!left_out.empty() && !options.partial)
        throw Error("nothing was written; --partial converts the rest");

    for (const std::string &text : config.remarks)
        remark(text);
    deliver(context, config, options);
    warn_of_active_groups(config);
    if (config.uses(Protocol::Srp) && !config.srp.contains("rdma_cm_port"))
        remark(fmt::format(
            "that file does not have rdma_cm_port; it is {} unless [srp] says otherwise",
            kSrpPort));
    return 0;
}

} // namespace strait
