// SPDX-License-Identifier: GPL-2.0
#include "straitctl/binding.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <uuid/uuid.h>

#include <algorithm>
#include <array>

#include "common/rdma.hpp"
#include "straitctl/heads.hpp"
#include "straitctl/holders.hpp"
#include "straitctl/medium.hpp"

namespace strait {
namespace {

using Uuid = std::array<unsigned char, 16>;

std::string format_uuid(const Uuid &uuid) {
    std::array<char, 37> text{};
    uuid_unparse_lower(uuid.data(), text.data());
    return text.data();
}

// Part of the file format: initiators know their disks by it, so it must never change.
std::string derived_serial(const Machine &machine, const std::string &name, const Disk &disk) {
    const std::string id = read_value(machine.root / "etc/machine-id").value_or("");
    if (id.size() != 32)
        throw Error("{}: the disk {} needs a serial, since this machine has no /etc/machine-id",
                    disk.origin, name);
    return uuid_for(fmt::format("strait:{}:{}", id, name));
}

// The same for every path to it.
std::string storage_at(const fs::path &path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0)
        return "";
    return device_number(path).value_or(fmt::format("file {}:{}", status.st_dev, status.st_ino));
}

class Binder {
  public:
    Binder(const Machine &machine, const Running &running)
        : machine_(&machine), running_(&running.config), ports_(list_ports(machine.adapters())) {
        for (const auto &[name, disk] : running_->disks) {
            holders_[storage_of(disk)] = name;
            used_folders_.insert(hba_number(disk.folder));
        }
    }

    Binding bind(Config &config) {
        for (auto &[name, disk] : config.disks) {
            try {
                bind_disk(name, disk);
            } catch (const Error &error) {
                binding_.faults.push_back({disk_key(name), error.what()});
            }
        }
        for (auto &[key, target] : config.targets) {
            if (target.protocol == Protocol::Srp)
                bind_port(target);
            for (auto &[address, portal] : target.portals)
                bind_portal(target, address, portal);
        }
        bind_port_ids(config);
        return std::move(binding_);
    }

  private:
    static std::string storage_of(const Disk &running) {
        return running.device.empty() ? storage_at(running.path) : running.device;
    }

    static std::string hba_number(const fs::path &folder) {
        const std::string hba = folder.parent_path().filename();
        return hba.substr(hba.rfind('_') + 1);
    }

    void miss(const std::string &key, std::string reason) {
        binding_.absent.insert(key);
        binding_.reasons.push_back(std::move(reason));
    }

    // A folder of its own, as targetcli makes them.
    fs::path new_folder(const std::string &name, const Disk &disk) {
        while (used_folders_.contains(std::to_string(next_folder_)))
            next_folder_++;
        return machine_->lio() / "core" /
               fmt::format("{}_{}", plugin_of(disk.type), next_folder_++) / name;
    }

    // LIO takes a new size for these under I/O. A device has its own.
    static bool grows(const Disk &disk, const Disk &running) {
        return disk.size > running.size &&
               (disk.type == DiskType::User ||
                (disk.type == DiskType::File && !device_number(disk.path)));
    }

    void check_scsi_device(const std::string &name, Disk &disk) {
        disk.scsi_address = scsi_address_of(*machine_, disk.path);
        if (disk.scsi_address.empty())
            throw Error("{}: {} is no SCSI device, as a pscsi disk must be", disk.origin,
                        disk.path);
        check_is_free(name, disk);
    }

    // One that LIO has may be about to come free, which the plan will show.
    void check_is_free(const std::string &name, const Disk &disk) {
        if (const auto holder = holders_.find(storage_at(disk.path)); holder != holders_.end())
            binding_.taken_from[holder->second] = name;
        else if (device_number(disk.path) && is_busy(disk.path))
            miss(disk_key(name), fmt::format("{}: {} is in use: {}", disk.origin, disk.path,
                                             describe_holder(*machine_, disk.path, *running_)));
    }

    // A disk that is running stays, whatever has become of its path.
    static bool is_running_as(Disk disk, const Disk &running) {
        if (const std::string storage = storage_at(disk.path);
            !storage.empty() && storage == storage_of(running))
            disk.path = running.path;
        if (disk.size == 0 || grows(disk, running))
            disk.size = running.size;
        disk.parameters.insert(running.parameters.begin(), running.parameters.end());
        return disk_identity(disk) == disk_identity(running);
    }

    void check_storage(const std::string &name, Disk &disk) {
        const bool block = device_number(disk.path).has_value();
        if (!block && (disk.type == DiskType::Block || !fs::is_regular_file(disk.path)))
            throw Error("{}: {} is no block device{}", disk.origin, disk.path,
                        disk.type == DiskType::Block ? "; a file needs type = \"file\""
                                                     : " and no file");
        if (!block && disk.size == 0)
            disk.size = fs::file_size(disk.path);
        if (!block && disk.size == 0)
            throw Error("{}: {} is empty; give it a size", disk.origin, disk.path);
        check_is_free(name, disk);
    }

    void bind_disk(const std::string &name, Disk &disk) {
        // A disk that is made anew inherits this.
        if (running_->disks.contains(name) && !disk.company)
            disk.company = running_->disks.at(name).company;
        if (running_->disks.contains(name))
            disk.new_inquiry = has_other_inquiry(disk, running_->disks.at(name));
        // One that was made by hand without a serial number goes on as it is.
        if (const auto old = running_->disks.find(name);
            old != running_->disks.end() && old->second.serial.empty() && old->second.enabled &&
            disk.serial.empty() && is_running_as(disk, old->second))
            disk.folder = old->second.folder;
        else if (disk.serial.empty() && disk.type != DiskType::Pscsi)
            disk.serial = derived_serial(*machine_, name, disk);
        if (disk.type == DiskType::Ramdisk &&
            disk.size % static_cast<std::uint64_t>(getpagesize()) != 0)
            throw Error("{}: a ramdisk's size must be a multiple of {}", disk.origin,
                        getpagesize());
        if (const std::string storage = storage_at(disk.path); !storage.empty())
            if (const auto [first, fresh] = claims_.emplace(storage, name); !fresh)
                throw Error("{}: {} is the disk {} already", disk.origin, disk.path, first->second);

        if (const auto found = running_->disks.find(name);
            found != running_->disks.end() && is_running_as(disk, found->second)) {
            if (grows(disk, found->second))
                disk.settings["size"] = std::to_string(disk.size);
            disk.path = found->second.path;
            disk.size = found->second.size;
            disk.parameters = found->second.parameters;
            disk.folder = found->second.folder;
            return;
        }
        disk.folder = new_folder(name, disk);
        // LIO would make a missing file, perhaps in the place of a filesystem that is yet to come.
        if (disk.has_path() && !present(disk.path))
            miss(disk_key(name), fmt::format("{}: there is no {}", disk.origin, disk.path));
        else if (disk.type == DiskType::Pscsi)
            check_scsi_device(name, disk);
        else if (disk.has_path())
            check_storage(name, disk);
    }

    // Where the file chooses some, LIO must not give those to the other targets first.
    void bind_port_ids(Config &config) const {
        const Spec &spec = *find_spec(srp_target_schema(), "relative_port_id");
        std::set<std::string> taken;
        for (const auto &[key, target] : config.targets)
            if (target.settings.contains(spec.name))
                taken.insert(target.settings.at(spec.name));
        if (taken.empty())
            return;
        for (const auto &[key, target] : running_->targets)
            taken.insert(read_setting(folder_of(*machine_, target), spec).value_or(""));
        unsigned id = 1;
        for (auto &[key, target] : config.targets) {
            while (taken.contains(std::to_string(id)))
                id++;
            if (!running_->targets.contains(key) &&
                target.settings.emplace(spec.name, std::to_string(id)).second)
                id++;
        }
    }

    void bind_port(Target &target) {
        if (const auto found = running_->targets.find(target.key());
            found != running_->targets.end()) {
            target.name = found->second.name;
            return;
        }
        Words known;
        for (const Port &port : ports_) {
            if (port.gid.port_key() == parse_wide_id(target.name)->port_key()) {
                target.name = port.gid.name();
                return;
            }
            known.push_back(fmt::format("{} is {}", port.name(), port.gid.name()));
        }
        miss(target_key(target),
             fmt::format("{}: there is no RDMA port {} ({})", target.origin, target.name,
                         known.empty() ? "there is none at all" : join(known)));
    }

    void bind_portal(const Target &target, const std::string &address, Portal &portal) {
        const Endpoint endpoint = *parse_endpoint(address, kIscsiPort);
        if (const auto found = running_->targets.find(target.key());
            found != running_->targets.end())
            if (const auto old = found->second.portals.find(address);
                old != found->second.portals.end()) {
                portal.spelling = old->second.spelling;
                if (old->second.iser)
                    return;
            }
        if (!portal.iser || endpoint.is_wildcard())
            return;
        if (ports_.empty() || (can_ask_rdma_cm() && !port_with_address(endpoint.address)))
            miss(portal_key(target, address), fmt::format("{}: no RDMA port has the address {}",
                                                          target.origin, endpoint.address));
    }

    const Machine *machine_;
    const Config *running_;
    std::vector<Port> ports_;
    std::map<std::string, std::string> holders_; // running disks, by their storage
    std::map<std::string, std::string> claims_;  // wanted ones
    std::set<std::string> used_folders_;
    unsigned next_folder_ = 0;
    Binding binding_;
};

} // namespace

std::string uuid_for(const std::string &text) {
    Uuid uuid{};
    uuid_generate_sha1(uuid.data(), Uuid{}.data(), text.data(), text.size());
    return format_uuid(uuid);
}

std::string random_serial() {
    Uuid uuid{};
    uuid_generate_random(uuid.data());
    return format_uuid(uuid);
}

Binding bind_to_machine(const Machine &machine, Config &config, const Running &running) {
    narrow_to_own_head(machine, config);
    return Binder(machine, running).bind(config);
}

} // namespace strait
