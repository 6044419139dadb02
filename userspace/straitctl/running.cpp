// SPDX-License-Identifier: GPL-2.0
#include "straitctl/running.hpp"

#include <algorithm>

#include "straitctl/limits.hpp"
#include "straitctl/medium.hpp"

namespace strait {
namespace {

const char *fabric_of(Protocol protocol) {
    return protocol == Protocol::Srp ? "srpt" : "iscsi";
}

std::optional<unsigned> number_in(const std::string &name) {
    const auto number = parse_unsigned(name.substr(name.rfind('_') + 1));
    return number && *number <= UINT32_MAX ? std::optional(static_cast<unsigned>(*number))
                                           : std::nullopt;
}

// Where the one link in a LUN's or a mapping's folder leads.
std::optional<fs::path> linked_from(const fs::path &folder) {
    std::error_code error;
    for (const fs::directory_entry &entry : fs::directory_iterator(folder, error))
        if (entry.is_symlink(error))
            return (folder / fs::read_symlink(entry, error)).lexically_normal();
    return std::nullopt;
}

void read_info(Disk &disk) {
    const std::string info = read_value(disk.folder / "info").value_or("");
    const auto field = [&](const char *before, const char *after) {
        return between(info, before, after).value_or("");
    };
    const auto number = [&](const char *before, const char *after) {
        return parse_unsigned(field(before, after)).value_or(0);
    };
    const auto option = [&](const char *name, const char *sign) {
        if (info.find(sign) != std::string::npos)
            disk.options.insert(name);
    };
    if (disk.type == DiskType::Block) {
        disk.path = field("UDEV PATH: ", "  readonly:");
        disk.device = field("Major: ", " ") + ":" + field("Minor: ", " ");
        option("read_only", "readonly: 1");
    } else if (disk.type == DiskType::File) {
        disk.path = field(" File: ", "  Size: ");
        disk.size = number("  Size: ", " ");
        option("write_back", "Mode: Buffered");
        option("async", "Async: 1");
    } else if (disk.type == DiskType::Ramdisk) {
        disk.size = number("PAGE_SIZE: ", "*") * number("*", " ");
        option("null_io", "nullio: 1");
    } else if (disk.type == DiskType::Pscsi) {
        disk.path = read_value(disk.folder / "udev_path").value_or("");
        disk.serial.clear();
    } else if (disk.type == DiskType::User) {
        disk.handler = read_value(disk.folder / "attrib/dev_config").value_or("");
        disk.size = read_number(disk.folder / "attrib/dev_size");
        disk.parameters = read_settings(disk.folder, user_parameter_schema());
    }
}

void read_groups(Disk &disk) {
    for (const std::string &name : list_names(disk.folder / "alua")) {
        const bool added = name != kDefaultGroup;
        if (added || disk.type != DiskType::Pscsi)
            disk.groups[name].id = added ? static_cast<unsigned>(read_number(disk.folder / "alua" /
                                                                             name / "tg_pt_gp_id"))
                                         : 0;
    }
}

class RunningReader {
  public:
    explicit RunningReader(const Machine &machine)
        : machine_(&machine), lio_(machine.lio().lexically_normal()) {}

    Running read() {
        for (const std::string &hba : list_names(lio_ / "core"))
            for (const std::string &name : list_names(lio_ / "core" / hba))
                if (present(lio_ / "core" / hba / name / "enable"))
                    read_disk(hba, name);
        for (const std::string &fabric : list_names(lio_))
            for (const std::string &wwn : fabric == "core" ? Words() : list_names(lio_ / fabric))
                for (const std::string &group : list_names(lio_ / fabric / wwn))
                    if (present(lio_ / fabric / wwn / group / "lun"))
                        read_group(fabric, wwn, group);
        running_.config.limits = list_limits(*machine_);
        return std::move(running_);
    }

  private:
    void read_disk(const std::string &hba, const std::string &name) {
        Disk disk;
        disk.type = DiskType::Other;
        for (const DiskType type : kDiskTypes)
            if (hba.substr(0, hba.rfind('_')) == plugin_of(type))
                disk.type = type;
        disk.folder = lio_ / "core" / hba / name;
        disk.enabled = read_number(disk.folder / "enable") != 0;
        disk.serial =
            between(read_value(disk.folder / "wwn/vpd_unit_serial").value_or(""), ": ", "\n")
                .value_or("");
        if (const auto company = parse_unsigned(
                between(read_value(disk.folder / "wwn/company_id").value_or(""), "0x", "\n")
                    .value_or(""),
                16))
            disk.company = company;
        read_info(disk);
        read_groups(disk);

        // LIO lets backstores share a name.
        const std::string key = running_.config.disks.contains(name) ? hba + "/" + name : name;
        names_[disk.folder] = key;
        running_.config.disks[key] = std::move(disk);
    }

    std::map<unsigned, std::string> read_luns(const fs::path &group) {
        std::map<unsigned, std::string> luns;
        for (const std::string &name : list_names(group / "lun"))
            if (const auto number = number_in(name))
                luns[*number] = names_[linked_from(group / "lun" / name).value_or("")];
        return luns;
    }

    static Acl read_acl(const fs::path &folder) {
        Acl acl;
        for (const std::string &name : list_names(folder, "lun_")) {
            const auto lun = linked_from(folder / name);
            if (const auto number = number_in(name))
                acl.mappings[*number] = {lun ? number_in(lun->filename()) : std::nullopt,
                                         read_number(folder / name / "write_protect") != 0};
        }
        return acl;
    }

    void read_group(const std::string &fabric, const std::string &wwn, const std::string &group) {
        const fs::path folder = lio_ / fabric / wwn / group;
        auto target = parse_target(wwn, number_in(group).value_or(0));
        if (!target || folder_of(*machine_, *target).lexically_normal() != folder) {
            running_.foreign_targets.push_back(fmt::format("{}/{}/{}", fabric, wwn, group));
            for (const auto &[number, disk] : read_luns(folder))
                running_.foreign_users[disk] = running_.foreign_targets.back();
            return;
        }

        target->enabled = read_number(folder / "enable") != 0;
        target->luns = read_luns(folder);
        for (const std::string &name : list_names(folder / "acls"))
            target->acls[name] = read_acl(folder / "acls" / name);
        for (const std::string &name : list_names(folder / "np"))
            if (const auto endpoint = parse_endpoint(name, kIscsiPort))
                target->portals[endpoint->name()] = {
                    read_number(folder / "np" / name / "iser") != 0, name};
        running_.config.targets[target->key()] = *target;
    }

    const Machine *machine_;
    fs::path lio_;
    Running running_;
    std::map<fs::path, std::string> names_;
};

} // namespace

std::string plugin_of(DiskType type) {
    switch (type) {
    case DiskType::Block:
        return "iblock";
    case DiskType::File:
        return "fileio";
    case DiskType::Ramdisk:
        return "rd_mcp";
    default:
        return name_of(type);
    }
}

fs::path folder_of(const Machine &machine, const Target &target) {
    return machine.lio() / fabric_of(target.protocol) / target.name /
           fmt::format("tpgt_{}", target.tag);
}

fs::path fabric_settings_folder(const Machine &machine, Protocol protocol) {
    return machine.lio() / fabric_of(protocol) / "discovery_auth";
}

std::optional<std::uint64_t> read_service_guid(const Machine &machine) {
    for (const char *module : {"strait_srp", "ib_srpt"})
        if (const auto id = parse_wide_id(
                read_value(machine.modules() / module / "parameters/srpt_service_guid")
                    .value_or(""));
            id && id->low != 0)
            return id->low;
    return std::nullopt;
}

std::string group_of_lun(const Machine &machine, const Target &target, unsigned number) {
    return read_setting(folder_of(machine, target) / fmt::format("lun/lun_{}", number),
                        lun_schema().front())
        .value_or(kDefaultGroup);
}

std::string state_of(const Disk &disk, const std::string &group) {
    return read_setting(disk.folder / "alua" / group, state_spec()).value_or("");
}

std::uint64_t size_of(const Machine &machine, const Disk &running) {
    const std::string device =
        running.device.empty() ? device_number(running.path).value_or("") : running.device;
    return device.empty() ? running.size
                          : read_number(machine.root / "sys/dev/block" / device / "size") * 512;
}

bool has_other_inquiry(const Disk &disk, const Disk &running) {
    return std::ranges::any_of(kInquiryTexts, [&](const char *key) {
        return disk.settings.contains(key) &&
               read_setting(running.folder, *find_spec(disk_schema(), key))
                       .value_or(disk.settings.at(key)) != disk.settings.at(key);
    });
}

std::string alias_of(const std::string &disk) {
    return disk.substr(0, 15);
}

std::string usual_product(DiskType type) {
    static const std::map<DiskType, std::string> products{{DiskType::Block, "IBLOCK"},
                                                          {DiskType::File, "FILEIO"},
                                                          {DiskType::Ramdisk, "RAMDISK-MCP"}};
    return products.contains(type) ? products.at(type) : "";
}

Running read_running(const Machine &machine) {
    return RunningReader(machine).read();
}

std::optional<std::string> read_as_written(const fs::path &file) {
    static const std::map<std::string, Words> numbered{
        {"alua_access_type", {"None", "Implicit", "Explicit", "Implicit and Explicit"}},
        {"alua_access_status", {"None", "Altered by Explicit STPG", "Altered by Implicit ALUA"}}};
    const std::string name = file.filename();
    std::optional<std::string> value = read_value(file);
    if (!value)
        return value;
    // A backstore's ID counts those that its HBA has ever had.
    if (const std::size_t id = value->find(" ID: "); name == "info" && id != std::string::npos)
        return value->erase(id, value->find(' ', id + 5) - id);
    if (name == "rtpi")
        return std::to_string(
            parse_unsigned(between(*value, "0x", "\n").value_or(""), 16).value_or(0));
    if (name == "alua_tg_pt_gp" || name == "alua_lu_gp")
        return between(*value, "Alias: ", "\n").value_or("NULL");
    if (const auto words = numbered.find(name); words != numbered.end())
        return std::to_string(std::ranges::find(words->second, *value) - words->second.begin());
    return value->starts_with(name + "=") && file.parent_path().filename() == "param"
               ? value->substr(name.size() + 1)
               : value;
}

std::optional<std::string> read_setting(const fs::path &folder, const Spec &spec) {
    if (spec.file == "control")
        return between(read_value(folder / "info").value_or(""), " Size: ", " ");
    std::optional<std::string> value = read_as_written(folder / spec.file);
    if (value == "NULL" && spec.kind >= Spec::Kind::Credential)
        value = "";
    return value;
}

Settings read_settings(const fs::path &folder, const Schema &schema) {
    Settings settings;
    for (const Spec &spec : schema)
        if (const auto value = read_setting(folder, spec))
            settings[spec.name] = *value;
    return settings;
}

} // namespace strait
