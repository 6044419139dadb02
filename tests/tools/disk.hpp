// SPDX-License-Identifier: GPL-2.0
// SCSI commands through a stock initiator, by SG_IO, which reports answers instead of retrying.
#pragma once

#include <string>

#include "support/bytes.hpp"
#include "support/options.hpp"

namespace strait::test {

struct Command {
    Bytes cdb;
    bool writes = false;
    Bytes data;
    // In pages, no two of which can be merged.
    bool scattered = false;
};

struct Answer {
    unsigned status = 0;
    unsigned host_status = 0;
    int residual = 0;
    Bytes sense;

    [[nodiscard]] bool good() const { return status == 0 && host_status == 0; }
    // "good", "conflict", "aborted", "check 5/24/00" and so on.
    [[nodiscard]] std::string describe() const;
};

class Disk {
  public:
    explicit Disk(const std::string &path);
    ~Disk();
    Disk(const Disk &) = delete;
    Disk &operator=(const Disk &) = delete;
    Disk(Disk &&) = delete;
    Disk &operator=(Disk &&) = delete;

    Answer send(Command &command, unsigned timeout_ms = 120000) const;
    [[nodiscard]] std::uint32_t block_size() const;
    [[nodiscard]] std::uint64_t blocks() const;

  private:
    int fd_;
};

struct BlockRange {
    std::uint64_t lba;
    std::uint64_t blocks;
};

// READ or WRITE with a CDB of 6, 10, 12 or 16 bytes.
Bytes block_cdb(std::size_t size, bool write, BlockRange range);

void run_count(const Disk &disk, Options &options);
void run_load(const Disk &disk, Options &options);
void run_stream(const Disk &disk, Options &options);

} // namespace strait::test
