// SPDX-License-Identifier: GPL-2.0
// Files, and the small ones of sysfs and configfs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "common/error.hpp"
#include "common/text.hpp"

namespace strait {

namespace fs = std::filesystem;

class Descriptor {
  public:
    explicit Descriptor(int fd) : fd_(fd) {}
    Descriptor(Descriptor &&other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Descriptor(const Descriptor &) = delete;
    Descriptor &operator=(const Descriptor &) = delete;
    Descriptor &operator=(Descriptor &&) = delete;
    ~Descriptor();

    [[nodiscard]] int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

  private:
    int fd_;
};

constexpr std::size_t kLargestFile = std::size_t{16} << 20U;

bool present(const fs::path &path);
// Whether a block device is mounted, or claimed in another way.
bool is_busy(const fs::path &device);
// Both refuse more than `limit` bytes.
std::string read_file(const fs::path &path, std::size_t limit = kLargestFile);
std::string read_to_end(int fd, const std::string &name, std::size_t limit = kLargestFile);
// Without its last newline; nothing if it cannot be read.
std::optional<std::string> read_value(const fs::path &path);
// 0 if it is no number.
std::uint64_t read_number(const fs::path &path);
// In one write, and without a newline, which LIO would keep.
void write_value(const fs::path &path, std::string_view value);
// Those that start with `prefix`, numbers in their order. None if there is no such folder.
Words list_names(const fs::path &folder, std::string_view prefix = "");

// A file's next content, safely on disk beside it until commit() puts it in place.
class StagedFile {
  public:
    StagedFile(const fs::path &path, std::string_view content, fs::perms permissions);
    StagedFile(const StagedFile &) = delete;
    StagedFile &operator=(const StagedFile &) = delete;
    ~StagedFile();
    void commit();

  private:
    fs::path path_;
    std::string staged_;
};

constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
constexpr fs::perms kReadable = kPrivate | fs::perms::group_read | fs::perms::others_read;

// Where a file's last content is kept when a command replaces it.
fs::path previous_of(const fs::path &file);
void keep_previous(const fs::path &file);

// Waits for the lock, which lasts as long as the descriptor.
Descriptor lock_file(const fs::path &path);
// Whether somebody holds that lock, as far as the file can be opened.
bool is_locked(const fs::path &path);

} // namespace strait
