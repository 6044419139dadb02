// SPDX-License-Identifier: GPL-2.0
#include "tools/disk.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <scsi/sg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>

namespace strait::test {
namespace {

constexpr std::size_t kPage = 4096;
constexpr std::uint64_t kFrameMask = (std::uint64_t{1} << 55U) - 1;

std::vector<std::uint64_t> pagemap_entries(const void *first, std::size_t pages) {
    std::vector<std::uint64_t> entries(pages);
    const std::size_t size = pages * sizeof entries[0];
    const auto at =
        static_cast<off_t>(reinterpret_cast<std::uintptr_t>(first) / kPage * sizeof entries[0]);
    const int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    check(pagemap >= 0 && std::cmp_equal(pread(pagemap, entries.data(), size, at), size),
          "read /proc/self/pagemap");
    close(pagemap);
    return entries;
}

// The block layer merges a page only with the one that follows it in physical memory, so these go
// backwards. Parts of pages would not do: it copies those into pages of its own choice.
std::vector<sg_iovec> scatter(ByteView data, Bytes &spread) {
    spread.resize(data.size() + kPage);
    void *start = spread.data();
    std::size_t room = spread.size();
    auto *first = static_cast<std::uint8_t *>(std::align(kPage, data.size(), start, room));

    std::map<std::uint64_t, void *, std::greater<>> pages;
    const std::vector<std::uint64_t> entries = pagemap_entries(first, data.size() / kPage);
    for (std::size_t i = 0; i < entries.size(); i++)
        pages[entries[i] & kFrameMask] = first + (i * kPage);
    if (pages.size() * kPage != data.size())
        throw std::invalid_argument("scattered=1 needs whole pages of data, and root");

    std::vector<sg_iovec> pieces;
    pieces.reserve(pages.size());
    for (const auto &[frame, page] : pages)
        pieces.push_back({std::memcpy(page, &data[pieces.size() * kPage], kPage), kPage});
    return pieces;
}

} // namespace

std::string Answer::describe() const {
    switch (status) {
    case 0x00:
        return host_status == 0 ? "good" : "transport " + to_hex(host_status);
    case 0x02:
        return "check " + describe_sense(sense);
    case 0x18:
        return "conflict";
    case 0x40:
        return "aborted";
    default:
        return "status " + to_hex(status);
    }
}

// Read-only, so that a write-protected disk opens too; root may send it anything.
Disk::Disk(const std::string &path) : fd_(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    check(fd_ >= 0, "open " + path);
}

Disk::~Disk() {
    close(fd_);
}

Answer Disk::send(Command &command, unsigned timeout_ms) const {
    Answer answer;
    answer.sense.resize(96);

    sg_io_hdr io{};
    io.interface_id = 'S';
    io.dxfer_direction = command.writes ? SG_DXFER_TO_DEV : SG_DXFER_FROM_DEV;
    io.cmdp = command.cdb.data();
    io.cmd_len = static_cast<unsigned char>(command.cdb.size());
    io.dxferp = command.data.data();
    io.dxfer_len = static_cast<unsigned>(command.data.size());
    io.sbp = answer.sense.data();
    io.mx_sb_len = static_cast<unsigned char>(answer.sense.size());
    io.timeout = timeout_ms;
    Bytes spread;
    std::vector<sg_iovec> pieces;
    if (command.scattered) {
        pieces = scatter(command.data, spread);
        io.dxferp = pieces.data();
        io.iovec_count = static_cast<unsigned short>(pieces.size());
    }
    check(ioctl(fd_, SG_IO, &io) == 0, "SG_IO " + to_hex(command.cdb));
    for (std::size_t i = 0; i < pieces.size(); i++)
        std::memcpy(&command.data.at(i * kPage), pieces[i].iov_base, kPage);

    answer.status = io.status;
    answer.host_status = io.host_status;
    answer.residual = io.resid;
    answer.sense.resize(io.sb_len_wr);
    return answer;
}

std::uint32_t Disk::block_size() const {
    int size = 0;
    check(ioctl(fd_, BLKSSZGET, &size) == 0, "BLKSSZGET");
    return static_cast<std::uint32_t>(size);
}

std::uint64_t Disk::blocks() const {
    std::uint64_t bytes = 0;
    check(ioctl(fd_, BLKGETSIZE64, &bytes) == 0, "BLKGETSIZE64");
    return bytes / block_size();
}

Bytes block_cdb(std::size_t size, bool write, BlockRange range) {
    struct Layout {
        unsigned read_opcode;
        Field lba;
        Field blocks;
    };
    const std::map<std::size_t, Layout> layouts{
        {6, {0x08, {2, 2}, {4, 1}}},
        {10, {0x28, {2, 4}, {7, 2}}},
        {12, {0xa8, {2, 4}, {6, 4}}},
        {16, {0x88, {2, 8}, {10, 4}}},
    };
    const Layout &layout = layouts.at(size);
    Bytes cdb(size);
    put(cdb, {0, 1}, layout.read_opcode + (write ? 2 : 0));
    put(cdb, layout.lba, range.lba);
    put(cdb, layout.blocks, range.blocks);
    return cdb;
}

} // namespace strait::test
