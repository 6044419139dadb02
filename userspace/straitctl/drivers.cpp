// SPDX-License-Identifier: GPL-2.0
#include "straitctl/drivers.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "straitctl/limits.hpp"
#include "straitctl/obstacles.hpp"
#include "straitctl/running.hpp"

namespace strait {
namespace {

constexpr const char *kGuidOption = "srpt_service_guid=";

bool needs_fabric(const Config &config, Protocol protocol) {
    return config.uses(protocol) || !(protocol == Protocol::Srp ? config.srp : config.iser).empty();
}

class Loader {
  public:
    Loader(const Machine &machine, const Config &config, bool dry_run)
        : machine_(&machine), config_(&config), dry_run_(dry_run) {}

    Drivers load_all(const std::set<Protocol> &tolerate_conflict) {
        if (tunes("strait"))
            load_for_tuning("strait");
        if (!config_->limits.empty())
            load_for_limits();
        for (const Protocol protocol : {Protocol::Iser, Protocol::Srp}) {
            const std::string module = std::string("strait_") + name_of(protocol);
            if (needs_fabric(*config_, protocol))
                load_fabric(module, tolerate_conflict.contains(protocol));
            else if (tunes(module))
                load_for_tuning(module);
        }

        std::set<std::string> backstores;
        for (const auto &[name, disk] : config_->disks) {
            backstores.insert("target_core_mod");
            if (disk.type != DiskType::Ramdisk)
                backstores.insert("target_core_" +
                                  (disk.type == DiskType::File ? "file" : plugin_of(disk.type)));
        }
        for (const std::string &module : backstores)
            if (const auto failure = load(module))
                drivers_.failures.push_back(*failure);
        return std::move(drivers_);
    }

  private:
    [[nodiscard]] bool tunes(const std::string &module) const {
        return std::ranges::any_of(config_->tuning, [&](const auto &setting) {
            return module_of(setting.first) == module;
        });
    }

    // Returns why it has failed, if it has.
    std::optional<std::string> load(const std::string &module) try {
        if (machine_->has_module(module) || std::ranges::count(drivers_.loaded, module) != 0)
            return std::nullopt;
        const bool srp = module == "strait_srp" || module == "ib_srpt";
        if (dry_run_)
            machine_->require_installed(module);
        else
            machine_->load_module(
                module, srp && config_->service_guid
                            ? fmt::format("{}0x{:016x}", kGuidOption, *config_->service_guid)
                            : "");
        drivers_.loaded.push_back(module);
        return std::nullopt;
    } catch (const Error &error) {
        const auto obstacle =
            module.starts_with("strait") ? find_obstacle(*machine_, module) : std::nullopt;
        return obstacle ? fmt::format("{} ({})", error.what(), obstacle->problem) : error.what();
    }

    void load_for_tuning(const std::string &module) {
        if (const auto failure = load(module)) {
            drivers_.missing.insert(module);
            drivers_.notes.push_back(*failure + ". Its settings under [tuning] are left out");
        }
    }

    // Serving without a limit is better than not serving. A dry run cannot tell a module's age.
    void load_for_limits() {
        std::optional<std::string> failure = load("strait");
        if (machine_->has_module("strait") && !takes_limits(*machine_))
            failure = "the strait module that is loaded is too old for limits";
        if (failure) {
            drivers_.without_limits = true;
            drivers_.notes.push_back(*failure + ". All under [limits] is left out");
        }
    }

    void load_fabric(const std::string &module, bool tolerate_conflict) {
        const auto failure = load(module);
        if (!failure)
            return;
        drivers_.missing.insert(module);
        const std::string driver = conflicting_driver(module);
        // An idle one would have been unloaded by now.
        if (machine_->has_module(driver) && machine_->is_installed(module) && !tolerate_conflict)
            drivers_.failures.push_back(*failure);
        else if (const auto second = load(driver))
            drivers_.failures.push_back(*failure + ", and " + *second);
        else
            drivers_.notes.push_back(
                fmt::format("{}. Meanwhile the kernel's {} serves the disks{}", *failure, driver,
                            config_->limits.empty() ? "" : ", without limits"));
    }

    const Machine *machine_;
    const Config *config_;
    bool dry_run_;
    Drivers drivers_;
};

} // namespace

Drivers load_drivers(const Machine &machine, const Config &config,
                     const std::set<Protocol> &tolerate_conflict, bool dry_run) {
    return Loader(machine, config, dry_run).load_all(tolerate_conflict);
}

std::vector<fs::path> make_fabric_folders(const Machine &machine, const Config &config,
                                          Words &failures) {
    if (!present(machine.lio()) && machine.has_module("target_core_mod"))
        machine.mount_configfs();
    std::vector<fs::path> made;
    for (const Protocol protocol : {Protocol::Srp, Protocol::Iser}) {
        const fs::path fabric = fabric_settings_folder(machine, protocol).parent_path();
        if (!needs_fabric(config, protocol) || present(fabric))
            continue;
        if (mkdir(fabric.c_str(), 0755) == 0)
            made.push_back(fabric);
        else
            failures.emplace_back(SystemError("make " + fabric.string(), errno).what());
    }
    return made;
}

std::string module_of(const std::string &setting) {
    const std::string &file = find_spec(tuning_schema(), setting)->file;
    return file.substr(0, file.find('/'));
}

std::optional<std::uint64_t> expected_service_guid(const Machine &machine) {
    std::optional<std::uint64_t> guid;
    for (const std::string &option : split(module_options("strait_srp"), ' '))
        if (option.starts_with(kGuidOption)) {
            const std::string value = lower(option.substr(option.find('=') + 1));
            guid = parse_unsigned(value.substr(value.starts_with("0x") ? 2 : 0), 16);
        }
    const auto running = read_service_guid(machine);
    return running ? running : guid;
}

} // namespace strait
