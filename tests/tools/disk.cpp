// SPDX-License-Identifier: GPL-2.0
#include "tools/disk.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <scsi/sg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>
#include <memory>

namespace strait::test {
namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kPiece = kPage / 2;

// No two pieces can be neighbours in physical memory, whatever pages they are given.
std::vector<sg_iovec> scatter(ByteView data, Bytes &spread) {
    spread.resize(2 * data.size() + kPage);
    void *start = spread.data();
    std::size_t room = spread.size();
    auto *page = static_cast<std::uint8_t *>(std::align(kPage, 2 * data.size(), start, room));

    std::vector<sg_iovec> pieces;
    for (; data.size() >= kPiece; data = data.subspan(kPiece), page += kPage)
        pieces.push_back({std::memcpy(page, data.data(), kPiece), kPiece});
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
        std::memcpy(&command.data.at(i * kPiece), pieces[i].iov_base, kPiece);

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
