// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/storage.hpp"

#include <fcntl.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "bench/agent/queues.hpp"

namespace strait::bench {
namespace {

// Reading a hole costs less than reading data.
void fill(const Descriptor &file, const Backstore &store, const Watch &watch) {
    std::vector<std::uint64_t> block(kMiB / sizeof(std::uint64_t));
    std::ranges::generate(block, std::mt19937_64(std::random_device()()));
    for (std::uint64_t written = 0; written < store.size; written += kMiB) {
        watch();
        errno = ENOSPC;
        if (write(file.get(), block.data(), kMiB) != static_cast<ssize_t>(kMiB))
            throw SystemError("fill the disk " + store.name, errno);
    }
    if (fsync(file.get()) != 0)
        throw SystemError("fill the disk " + store.name, errno);
}

void fill_device(const std::string &path, const Backstore &store, const Watch &watch) {
    const Descriptor device(open(path.c_str(), O_WRONLY | O_EXCL | O_CLOEXEC));
    if (!device)
        throw SystemError("open " + path, errno);
    fill(device, store, watch);
}

void check_memory(const Backstore &store) {
    if (struct sysinfo memory{};
        sysinfo(&memory) == 0 && store.size > memory.totalram / 2 * memory.mem_unit)
        throw Error("the disk {} would take more than half of the memory; give it a size",
                    store.name);
}

Storage make_null_disk(const Export &shared, Undo &undo, const Watch &watch) {
    const Backstore &store = shared.backstore;
    const bool keeps_data = store.kind == "ram";
    if (keeps_data)
        check_memory(store);

    undo.load_module("null_blk", "nr_devices=0");
    const fs::path folder = Machine().configfs() / "nullb" / shared.folder_name();
    undo.make_folders(folder);
    write_value(folder / "size", std::to_string(store.size / kMiB));
    write_value(folder / "memory_backed", keeps_data ? "1" : "0");
    write_value(folder / "submit_queues", std::to_string(get_nprocs()));
    write_value(folder / "power", "1");

    // Before Linux 6.0 it is not named after its folder.
    std::string path = "/dev/" + shared.folder_name();
    if (!present("/sys/block/" + shared.folder_name()))
        path = "/dev/nullb" + read_value(folder / "index").value_or("");
    if (keeps_data)
        fill_device(path, store, watch);
    return {path, std::nullopt};
}

Storage make_volume(const Export &shared, Undo &undo, const Watch &watch) {
    const std::string name = shared.folder_name();
    const std::string table = fmt::format("0 {} linear {} 0", shared.backstore.size / 512,
                                          make_null_disk(shared, undo, watch).path);
    kMachine.load_module("dm_mod");
    undo.run_later({"dmsetup", "remove", "--verifyudev", "--retry", name});
    output_of({"dmsetup", "create", "--verifyudev", name, "--table", table}, watch);
    return {"/dev/mapper/" + name, std::nullopt};
}

// LIO has ramdisks of its own. The other targets get the block layer's.
Storage make_ramdisk(const Export &shared, Undo &undo, const Watch &watch) {
    const Backstore &store = shared.backstore;
    check_memory(store);
    if (shared.setup.kind().uses_lio())
        return {};

    // Its disks can be made only as it loads, and those that are there may hold somebody's data.
    if (kMachine.has_module("brd"))
        throw Error("brd is loaded already, so {} can get no ramdisk", shared.setup.target);
    undo.load_module("brd", fmt::format("rd_nr=1 rd_size={}", store.size / 1024));
    fill_device("/dev/ram0", store, watch);
    return {"/dev/ram0", std::nullopt};
}

Storage make_file(const Backstore &store, const Watch &watch) {
    std::string name = fs::path(store.path) / "strait-bench.XXXXXX";
    Descriptor file(mkostemp(name.data(), O_CLOEXEC));
    if (!file || unlink(name.c_str()) != 0)
        throw SystemError("make a file in " + store.path, errno);
    if (fs::space(store.path).available < store.size)
        throw Error("{} has no room for {} MiB", store.path, store.size / kMiB);
    fill(file, store, watch);
    const std::string path = fmt::format("/proc/{}/fd/{}", getpid(), file.get());
    return {path, std::move(file)};
}

} // namespace

Storage make_storage(const Export &shared, Undo &undo, const Watch &watch) {
    const Backstore &store = shared.backstore;
    if (store.kind == "existing") {
        if (!store.path.empty() && disk_name(store.path).empty())
            throw Error("{} is no block device", store.path);
        return {store.path, std::nullopt};
    }
    if (store.kind == "file")
        return make_file(store, watch);
    if (store.kind == "ramdisk")
        return make_ramdisk(shared, undo, watch);
    if (store.kind == "volume")
        return make_volume(shared, undo, watch);
    if (store.kind != "device")
        return make_null_disk(shared, undo, watch);

    if (std::error_code ignored; !fs::is_block_file(store.path, ignored))
        throw Error("{} is no block device", store.path);
    if (is_busy(store.path))
        throw Error("{} is mounted or in use", store.path);
    return {store.path, std::nullopt};
}

} // namespace strait::bench
