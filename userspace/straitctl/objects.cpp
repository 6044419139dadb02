// SPDX-License-Identifier: GPL-2.0
#include "straitctl/objects.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "straitctl/limits.hpp"
#include "straitctl/medium.hpp"
#include "straitctl/reservations.hpp"

namespace strait {
namespace {

using Kind = Object::Kind;

const Schema &flag_schema(const std::string &file) {
    static std::map<std::string, Schema> schemas;
    return schemas.try_emplace(file, Schema{{file, file, Spec::Kind::Flag, "0", 0, 1, {"0", "1"}}})
        .first->second;
}

Settings merged(Settings settings, const Settings &implied) {
    settings.insert(implied.begin(), implied.end());
    return settings;
}

std::string control_line(const Disk &disk) {
    const auto has = [&](const char *option) { return disk.options.contains(option); };
    if (disk.type == DiskType::Block)
        return fmt::format("udev_path={},readonly={:d}", disk.path, has("read_only"));
    if (disk.type == DiskType::Pscsi) {
        Words address = split(disk.scsi_address, ':');
        address.resize(4);
        return fmt::format("scsi_host_id={},scsi_channel_id={},scsi_target_id={},scsi_lun_id={}",
                           address[0], address[1], address[2], address[3]);
    }
    if (disk.type == DiskType::User) {
        std::string line = fmt::format("dev_config={},dev_size={}", disk.handler, disk.size);
        for (const Spec &spec : user_parameter_schema())
            if (const auto value = disk.parameters.find(spec.name);
                value != disk.parameters.end() && value->second != spec.fallback)
                line += fmt::format(",{}={}", spec.name, value->second);
        return line;
    }
    if (disk.type == DiskType::Ramdisk)
        return fmt::format("rd_pages={}{}", disk.size / static_cast<std::uint64_t>(getpagesize()),
                           has("null_io") ? ",rd_nullio=1" : "");
    return fmt::format("fd_dev_name={}{}{}{}", disk.path,
                       disk.size != 0 ? fmt::format(",fd_dev_size={}", disk.size) : "",
                       has("write_back") ? ",fd_buffered_io=1" : "",
                       has("async") ? ",fd_async_io=1" : "");
}

class Builder {
  public:
    explicit Builder(const Machine &machine) : machine_(&machine) {}

    Objects build(const Config &config) {
        add("tuning", Kind::Tuning, "the modules", machine_->modules(), tuning_schema(),
            config.tuning);
        add("srp", Kind::Fabric, "SRP", fabric_settings_folder(*machine_, Protocol::Srp),
            srp_schema(), merged(config.srp, implied_settings(config)));
        add("iser", Kind::Fabric, "iSER", fabric_settings_folder(*machine_, Protocol::Iser),
            iser_schema(), config.iser);
        for (const auto &[limited, settings] : config.limits)
            add(limit_key(limited), Kind::Limit, limited.label(), folder_of(*machine_, limited),
                limit_schema(), settings);
        for (const auto &[name, disk] : config.disks)
            add_disk(name, disk, config.head);
        for (const auto &[key, target] : config.targets)
            add_target(target);
        return std::move(objects_);
    }

  private:
    Object &add(const std::string &key, Kind kind, std::string label, fs::path folder,
                const Schema &schema = none(), Settings settings = {}) {
        Object &object = objects_[key];
        object.kind = kind;
        object.label = std::move(label);
        object.folder = std::move(folder);
        object.schema = &schema;
        object.settings = std::move(settings);
        return object;
    }

    static const Schema &none() {
        static const Schema schema;
        return schema;
    }

    // What links to a thing that is made anew must be made anew too.
    void link(Object &object, const std::string &key) {
        if (const auto found = objects_.find(key); found != objects_.end()) {
            object.linked = key;
            object.link = found->second.folder;
            object.disk = found->second.disk;
            object.identity = key + "\n" + found->second.identity;
        }
    }

    void add_group(const Object &disk, const std::string &name, const AluaGroup &group,
                   bool is_head) {
        Object &object =
            add(group_key(disk.disk, name), Kind::Group,
                fmt::format("ALUA group {} of {}", name, disk.disk), disk.folder / "alua" / name,
                alua_schema(), merged(group.settings, implied_settings(group)));
        object.identity = fmt::format("{}\n{}", disk.identity, group.id);
        object.parent = disk_key(disk.disk);
        object.disk = disk.disk;
        object.group = name;
        object.number = group.id;
        object.is_head = is_head;
    }

    void add_disk(const std::string &name, const Disk &disk, const std::string &head) {
        Object &object = add(disk_key(name), Kind::Disk, disk_label(name, disk), disk.folder,
                             running_disk_schema(), merged(disk.settings, implied_settings(disk)));
        object.identity = disk_identity(disk);
        object.disk = name;
        object.is_ramdisk = disk.type == DiskType::Ramdisk;
        object.birth.emplace_back("control", control_line(disk));
        if (!disk.path.empty())
            object.birth.emplace_back("udev_path", disk.path);
        if (!disk.serial.empty())
            object.birth.emplace_back("wwn/vpd_unit_serial", disk.serial);
        if (disk.company.value_or(kLioCompany) != kLioCompany)
            object.birth.emplace_back("wwn/company_id", std::to_string(*disk.company));
        if (disk.enabled)
            object.birth.emplace_back("enable", "1");

        for (const auto &[group_name, group] : disk.groups) {
            if (group_name != kDefaultGroup)
                add_group(object, group_name, group, group_name == head);
            else
                for (const auto &[setting, value] : group.settings)
                    object.settings[kDefaultGroupPrefix + setting] = value;
        }
    }

    Object &add_part(const Target &target, const std::string &key, Kind kind, std::string label,
                     const fs::path &below, const Schema &schema = none(), Settings settings = {}) {
        Object &object =
            add(key, kind, std::move(label),
                below.empty() ? folder_of(*machine_, target) : folder_of(*machine_, target) / below,
                schema, std::move(settings));
        object.target = target.key();
        if (kind != Kind::Target)
            object.parent = target_key(target);
        return object;
    }

    void add_acl(const Target &target, const std::string &initiator, const Acl &acl) {
        const fs::path folder = fs::path("acls") / initiator;
        add_part(target, acl_key(target, initiator), Kind::Acl,
                 fmt::format("initiator {} of {}", initiator, target.title()), folder,
                 target.acl_schema(), merged(acl.settings, implied_settings(target, acl)))
            .initiator = initiator;

        for (const auto &[seen_as, mapping] : acl.mappings) {
            Object &object =
                add_part(target, mapping_key(target, initiator, seen_as), Kind::Mapping,
                         fmt::format("LUN {} for {} of {}", seen_as, initiator, target.title()),
                         folder / fmt::format("lun_{}", seen_as), flag_schema("write_protect"),
                         {{"write_protect", mapping.read_only ? "1" : "0"}});
            object.parent = acl_key(target, initiator);
            object.initiator = initiator;
            object.number = seen_as;
            if (mapping.lun)
                link(object, lun_key(target, *mapping.lun));
        }
    }

    void add_target(const Target &target) {
        add_part(target, target_key(target), Kind::Target,
                 fmt::format("{} target {}", name_of(target.protocol), target.title()), {},
                 target.schema(), merged(target.settings, implied_settings(target)));
        if (target.enabled)
            add_part(target, enabling_key(target), Kind::Enabling, target.title(), {});

        for (const auto &[number, disk] : target.luns) {
            Object &object =
                add_part(target, lun_key(target, number), Kind::Lun,
                         fmt::format("LUN {} of {} ({})", number, target.title(), disk),
                         fmt::format("lun/lun_{}", number), lun_schema());
            object.number = number;
            if (const auto group = target.lun_groups.find(number); group != target.lun_groups.end())
                object.settings["alua_group"] = object.group = group->second;
            link(object, disk_key(disk));
        }
        for (const auto &[initiator, acl] : target.acls)
            add_acl(target, initiator, acl);
        for (const auto &[address, portal] : target.portals)
            add_part(target, portal_key(target, address), Kind::Portal,
                     fmt::format("portal {} of {}", address, target.title()),
                     fs::path("np") / (portal.spelling.empty() ? address : portal.spelling),
                     flag_schema("iser"), {{"iser", portal.iser ? "1" : "0"}})
                .address = address;
    }

    const Machine *machine_;
    Objects objects_;
};

void make_folder(const fs::path &folder) {
    if (mkdir(folder.c_str(), 0755) != 0 && errno != EEXIST)
        throw SystemError("make " + folder.string(), errno);
}

std::vector<fs::path> links_in(const fs::path &folder) {
    std::vector<fs::path> links;
    std::error_code error;
    for (const fs::directory_entry &entry : fs::directory_iterator(folder, error))
        if (entry.is_symlink(error))
            links.push_back(entry);
    return links;
}

void set_enabled(const fs::path &target, const std::string &value) {
    if (const auto now = read_value(target / "enable"); now && now != value)
        write_value(target / "enable", value);
}

// The file is given its blocks first, so that no write to the new ones finds the filesystem full.
void resize(const fs::path &disk, const std::string &bytes) {
    if (present(disk / "attrib/dev_size"))
        return write_value(disk / "attrib/dev_size", bytes);
    extend_file(between(read_value(disk / "info").value_or(""), " File: ", "  Size: ").value_or(""),
                parse_unsigned(bytes).value_or(0));
    write_value(disk / "control", "fd_dev_size=" + bytes);
}

// LIO takes it only while the target is disabled.
void set_relative_port_id(const fs::path &target, const std::string &id) {
    const std::string enabled = read_value(target / "enable").value_or("0");
    if (present(target / "rtpi"))
        set_enabled(target, "0");
    write_value(target / "rtpi", id);
    set_enabled(target, enabled);
}

// A disk has a folder of its own above it, and so has a target with one portal group.
bool has_outer_folder(const Object &object) {
    return object.kind == Kind::Disk || object.kind == Kind::Target;
}

} // namespace

std::string limit_key(const Limited &limited) {
    return fmt::format("limit/{}/{}", name_of(limited.kind), limited.name);
}

std::string disk_key(const std::string &name) {
    return "disk/" + name;
}

std::string group_key(const std::string &disk, const std::string &group) {
    return fmt::format("{}/alua/{}", disk_key(disk), group);
}

std::string target_key(const Target &target) {
    return "target/" + target.key();
}

std::string enabling_key(const Target &target) {
    return target_key(target) + "/enabled";
}

std::string lun_key(const Target &target, unsigned number) {
    return fmt::format("{}/lun/{}", target_key(target), number);
}

std::string acl_key(const Target &target, const std::string &initiator) {
    return fmt::format("{}/acl/{}", target_key(target), initiator);
}

std::string mapping_key(const Target &target, const std::string &initiator, unsigned seen_as) {
    return fmt::format("{}/{}", acl_key(target, initiator), seen_as);
}

std::string portal_key(const Target &target, const std::string &address) {
    return fmt::format("{}/portal/{}", target_key(target), address);
}

std::string disk_identity(const Disk &disk) {
    return fmt::format("{}\n{}\n{}\n{}\n{}\n{}", name_of(disk.type),
                       disk.type == DiskType::Pscsi ? disk.path : control_line(disk), disk.serial,
                       disk.company.value_or(kLioCompany), disk.enabled, disk.new_inquiry);
}

Objects objects_of(const Machine &machine, const Config &config) {
    return Builder(machine).build(config);
}

void write_setting(const fs::path &folder, const Spec &spec, const std::string &value) {
    const auto now = read_setting(folder, spec);
    // Older kernels lack some settings, and behave as their defaults say.
    if (now == value || (!now && !present(folder / spec.file) && value == spec.fallback))
        return;
    if (spec.file == "control")
        return resize(folder, value);
    if (spec.file == "rtpi")
        return set_relative_port_id(folder, value);
    write_value(folder / spec.file,
                value.empty() && spec.kind >= Spec::Kind::Credential ? "NULL" : value);
}

std::string link_name_in(const fs::path &folder) {
    const std::vector<fs::path> links = links_in(folder);
    return links.empty() ? "" : links.front().filename();
}

void make_object(const Object &object, const std::string &link_name) {
    if (object.kind == Kind::Enabling)
        return set_enabled(object.folder, "1");
    if (object.kind == Kind::Limit)
        return add_limit(object.folder);

    if (has_outer_folder(object))
        make_folder(object.folder.parent_path());
    make_folder(object.folder);
    if (object.kind == Kind::Group && read_number(object.folder / "tg_pt_gp_id") != object.number)
        write_value(object.folder / "tg_pt_gp_id", std::to_string(object.number));
    if (!object.birth.empty() && read_number(object.folder / "enable") == 0) {
        for (const auto &[file, value] : object.birth) {
            // Before the write that makes it whole, in case we are killed.
            if (file == "enable")
                restore_reservations(object.folder);
            write_value(object.folder / file, value);
        }
    }
    if (!object.link.empty() && links_in(object.folder).empty() &&
        symlink(object.link.c_str(),
                (object.folder / (link_name.empty() ? "strait" : link_name)).c_str()) != 0)
        throw SystemError("link " + object.folder.string(), errno);
}

void remove_object(const Object &object) {
    if (object.kind == Kind::Enabling)
        return set_enabled(object.folder, "0");
    if (object.kind == Kind::Limit)
        return remove_limit(object.folder);

    for (const fs::path &link : links_in(object.folder))
        if (unlink(link.c_str()) != 0)
            throw SystemError("remove " + link.string(), errno);
    if (rmdir(object.folder.c_str()) != 0 && errno != ENOENT)
        throw SystemError("remove " + object.folder.string(), errno);
    // This fails, as it should, while something else is in there.
    if (const fs::path outer = object.folder.parent_path(); has_outer_folder(object) &&
                                                            rmdir(outer.c_str()) != 0 &&
                                                            errno != ENOTEMPTY && errno != ENOENT)
        throw SystemError("remove " + outer.string(), errno);
}

} // namespace strait
