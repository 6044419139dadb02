// SPDX-License-Identifier: GPL-2.0
// Converts the devices of SCST's handlers.
#include <boost/crc.hpp>

#include "straitctl/scst.hpp"

namespace strait {
namespace {

// The kernel's crc32c() inverts nothing, and SCST includes the name's final zero.
std::string scst_generated_id(const std::string &name) {
    boost::crc_optimal<32, 0x1edc6f41, 0, 0, true, true> crc;
    crc.process_bytes(name.c_str(), name.size() + 1);
    return fmt::format("{:x}", crc.checksum());
}

// Its digits, or "" if it is none that SCST takes.
std::string scst_binary_id(Stanza &device, const std::string &key, ImportDraft &draft) {
    Stanza *source = device.take(key);
    std::string digits = source == nullptr ? "" : lower(without_blanks(source->value));
    if (digits.starts_with("0x"))
        digits.erase(0, 2);
    const std::size_t size = digits.size();
    const bool fits = key == "eui64_id" ? size == 16 || size == 24 || size == 32
                                        : (size == 32 && digits[0] == '6') ||
                                              (size == 16 && digits.find_first_of("235") == 0);
    if (digits.empty() ||
        (fits && digits.find_first_not_of("0123456789abcdef") == std::string::npos))
        return digits;
    draft.leave_out(*source, "which SCST does not take for an identifier");
    return "";
}

// With no other identifier, SCST shows the start of t10_dev_id as an EUI-64.
OldIdentity scst_identity(Stanza &device, ImportDraft &draft) {
    const std::string id = scst_generated_id(device.value);
    const std::string naa = scst_binary_id(device, "naa_id", draft);
    std::string eui = scst_binary_id(device, "eui64_id", draft);
    std::string t10 = device.take_text("t10_dev_id", id + "-" + device.value);
    device.take("vend_specific_id");
    t10.resize(eui.empty() ? 8 : 0);
    for (const char c : t10)
        eui += fmt::format("{:02x}", static_cast<unsigned char>(c));
    return {naa.empty() ? "eui." + eui : "naa." + naa,
            std::string(without_blanks(device.take_text("usn", id)))};
}

void convert_scst_inquiry(Disk &disk, Stanza &device, ImportDraft &draft) {
    const char *vendor = disk.type == DiskType::Block ? "SCST_BIO" : "SCST_FIO";
    draft.set_inquiry(disk, "vendor", device.take_text("t10_vend_id", vendor), device);
    draft.set_inquiry(disk, "product", device.take_text("prod_id", device.value.substr(0, 16)),
                      device);
    if (const Stanza *revision = device.take("prod_rev_lvl"))
        draft.set_inquiry(disk, "revision", revision->value, device);
    else
        draft.remark("a device without prod_rev_lvl showed SCST's version as its revision, and now "
                     "shows LIO's; no host knows a disk by that");
    for (const char *key : {"scsi_device_name", "inq_vend_specific"})
        draft.expect(device.take(key), "", "which LIO cannot show");
    draft.expect(device.take("removable"), "0", "since LIO's disks cannot be removable");
    if (Stanza *rotational = device.take("rotational"))
        disk.settings["is_nonrot"] = draft.flag(rotational, true, true) ? "0" : "1";
}

void convert_scst_cache(Disk &disk, Stanza &device, ImportDraft &draft) {
    const bool through = draft.flag(device.take("write_through"), false, true);
    const bool never_flushed = draft.flag(device.take("nv_cache"), false, false);
    draft.set_write_cache(disk, !through && (!never_flushed || disk.type == DiskType::File));
    if (never_flushed && !through && disk.type == DiskType::File)
        draft.remark("LIO has no nv_cache: such a file keeps its cache, but hosts now see it and "
                     "flush it");
}

void convert_scst_provisioning(Disk &disk, Stanza &device, ImportDraft &draft) {
    Stanza *thin = device.take("thin_provisioned");
    if (draft.flag(thin, false, false) && disk.has_path())
        ImportDraft::set_thin(disk);
    if (thin == nullptr && disk.type == DiskType::Block)
        draft.remark("without thin_provisioned, SCST let hosts discard wherever the block device "
                     "can; to go on with that, set emulate_tpu and emulate_tpws on those disks");
}

bool convert_scst_size(Disk &disk, Stanza &device, ImportDraft &draft) {
    constexpr std::uint64_t kNullSize = std::uint64_t{5} << 39U;
    if (disk.has_path()) {
        draft.skip(device, {"size", "size_mb"}, kFromTheDisk);
        return true;
    }
    disk.options.insert("null_io");
    disk.size = kNullSize;
    if (const Stanza *size = device.take("size_mb"))
        disk.size = parse_size(size->value + "m").value_or(0);
    if (const Stanza *size = device.take("size"))
        disk.size = parse_size(std::to_string(parse_c_number(size->value).value_or(0))).value_or(0);
    if (disk.size == 0)
        draft.leave_out(device, "whose size is no number of bytes");
    return disk.size != 0;
}

void convert_scst_device(Stanza &device, DiskType type, ScstDevices &devices, ImportDraft &draft) {
    if (draft.flag(device.take("dummy"), false, true)) {
        device.use = Stanza::Use::Whole;
        devices[device.value].dummy = true;
        return draft.remark(device,
                            "is not needed, since LIO answers at a missing LUN 0 by itself");
    }
    if (!draft.flag(device.take("active"), true, false))
        return draft.leave_out(device, "which is not active, while LIO would open it and serve it");
    Disk disk;
    disk.type = type;
    if (!convert_scst_size(disk, device, draft) ||
        !draft.set_block_size(disk, device, device.take("blocksize")))
        return;
    if (disk.has_path())
        disk.path = device.take_text("filename");
    ScstDevice converted;
    converted.read_only = draft.flag(device.take("read_only"), false, true);
    converted.explicit_alua = draft.flag(device.take("expl_alua"), false, false);
    if (converted.read_only && type == DiskType::Block)
        disk.options.insert("read_only");
    convert_scst_inquiry(disk, device, draft);
    convert_scst_cache(disk, device, draft);
    convert_scst_provisioning(disk, device, draft);
    draft.expect(device.take("cluster_mode"), "0",
                 "since LIO shares no reservations between machines");
    draft.expect(device.take("dif_type"), "0", "since protection information is not converted");
    draft.skip(device,
               {"threads_num", "threads_pool_type", "numa_node_id", "max_tgt_dev_commands", "async",
                "o_direct", "zero_copy", "tst", "block", "pr_file_name", "bind_alua_state",
                "read_zero"},
               kOwnTuning);
    draft.skip(device, {"opt_trans_len", "lb_per_pb_exp"}, kFromTheDisk);
    if (draft.add_disk(device.value, disk, scst_identity(device, draft), device))
        devices[device.value] = converted;
}

} // namespace

ScstDevices convert_scst_devices(Stanza &root, ImportDraft &draft) {
    static const std::map<std::string, DiskType> types{{"vdisk_blockio", DiskType::Block},
                                                       {"vdisk_fileio", DiskType::File},
                                                       {"vdisk_nullio", DiskType::Ramdisk}};
    ScstDevices devices;
    for (Stanza *handler : root.take_all("handler")) {
        const std::string name = lower(handler->value);
        draft.skip(*handler, {"trace_level"}, kOwnTuning);
        for (Stanza *device : handler->take_all("device")) {
            if (devices.contains(device->value))
                draft.leave_out(*device, "whose name another device has");
            else if (types.contains(name))
                convert_scst_device(*device, types.at(name), devices, draft);
            else if (name.starts_with("dev_"))
                draft.leave_out(*device, "which is passed through by a SCSI address that does not "
                                         "tell its path; add a disk of the type \"pscsi\" with the "
                                         "path that 'lsscsi -g' shows");
            else
                draft.leave_out(*device, "whose handler has no counterpart in LIO");
        }
    }
    return devices;
}

} // namespace strait
