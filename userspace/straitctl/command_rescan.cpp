// SPDX-License-Identifier: GPL-2.0
// rescan.
#include "straitctl/holders.hpp"
#include "straitctl/initiator_disks.hpp"
#include "straitctl/output.hpp"
#include "straitctl/tables.hpp"

namespace strait {
namespace {

class Rescan {
  public:
    Rescan(const Machine &machine, unsigned seconds) : machine_(&machine), seconds_(seconds) {}

    void look_at(const Connection &connection) try {
        if (!is_up(*machine_, connection))
            throw Error("the session of {} is down", connection.host);
        std::map<std::uint64_t, InitiatorDisk> before;
        for (const InitiatorDisk &disk : list_disks(*machine_, connection))
            before[disk.lun] = disk;

        std::map<std::uint64_t, std::string> unusable;
        std::vector<InitiatorDisk> now = await_disks(*machine_, connection, seconds_, unusable);
        for (const auto &[lun, failure] : unusable) {
            failures.push_back(failure);
            before.erase(lun);
        }
        for (InitiatorDisk &disk : now) {
            const auto old = before.extract(disk.lun);
            if (!old)
                note("new", connection, disk);
            else if (old.mapped().wwid != disk.wwid)
                note("replaced", connection, disk);
            else if (tells_its_size(disk, seconds_))
                read_size(connection, disk, old.mapped().bytes);
            else
                failures.push_back(fmt::format("{} cannot tell its size in its present ALUA state",
                                               disk.node.string()));
        }
        for (const auto &[lun, disk] : before)
            remove(connection, disk);
    } catch (const Error &error) {
        failures.emplace_back(error.what());
    }

    // Only when all of a map's paths have their new size.
    void resize_maps() {
        for (const std::string &map : maps_)
            if (const Outcome outcome =
                    run_program({"multipathd", "resize", "map", map}, Seconds(seconds_));
                outcome.status != 0)
                failures.push_back(fmt::format("multipathd has not resized {}: {}", map,
                                               join(split(outcome.output, '\n'), "; ")));
    }

    Json changes = Json::array();
    Words failures;

  private:
    void note(const char *change, const Connection &connection, const InitiatorDisk &disk) {
        changes.push_back({{"change", change},
                           {"device", disk.node.string()},
                           {"lun", disk.lun},
                           {"bytes", disk.bytes},
                           {"wwid", disk.wwid},
                           {"host", connection.host}});
    }

    void read_size(const Connection &connection, InitiatorDisk &disk, std::uint64_t old) {
        write_value(disk.folder / "rescan", "1");
        const fs::path block = disk.folder / "block" / disk.node.filename();
        disk.bytes = read_number(block / "size") * 512;
        if (disk.bytes != old)
            note(disk.bytes > old ? "grown" : "shrunk", connection, disk);
        // udev may have had the path read its size already.
        if (const std::string map = multipath_map_of(*machine_, disk.node); !map.empty())
            for (const std::string &holder : list_names(block / "holders"))
                if (read_number(block / "holders" / holder / "size") * 512 < disk.bytes)
                    maps_.insert(map);
    }

    // multipathd takes a path that goes out of its map. Anything else must let go first.
    void remove(const Connection &connection, const InitiatorDisk &disk) {
        if (is_busy(disk.node) && multipath_map_of(*machine_, disk.node).empty()) {
            failures.push_back(fmt::format("{} stays, since {}; release it, and rescan",
                                           disk.node.string(),
                                           describe_holder(*machine_, disk.node)));
            return;
        }
        if (present(disk.folder))
            write_value(disk.folder / "delete", "1");
        note("removed", connection, disk);
    }

    const Machine *machine_;
    unsigned seconds_;
    std::set<std::string> maps_;
};

} // namespace

int run_rescan(const Context &context, const ConnectOptions &options) {
    const Descriptor lock = lock_initiator(context.machine);
    const std::vector<Connection> connections = choose_connections(context.machine, options);
    if (connections.empty())
        throw Error("there is no such SRP or iSER session");
    Rescan rescan(context.machine, options.timeout);
    for (const Connection &connection : connections)
        rescan.look_at(connection);
    rescan.resize_maps();

    std::vector<Words> rows{{"CHANGE", "DEVICE", "LUN", "SIZE", "WWID", "HOST"}};
    for (const Json &change : rescan.changes) {
        Words &row = rows.emplace_back(cells(change, {"change", "device", "lun", "wwid", "host"}));
        row.insert(row.begin() + 3, rounded_size(change.at("bytes")));
    }
    if (context.json)
        print_json({{"changes", rescan.changes}, {"failures", rescan.failures}});
    else if (rescan.failures.empty() || !rescan.changes.empty())
        print_text(rescan.changes.empty() ? "nothing has changed\n" : format_table(rows));
    for (const std::string &failure : rescan.failures)
        remark(failure);
    return rescan.failures.empty() ? 0 : 1;
}

} // namespace strait
