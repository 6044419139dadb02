// SPDX-License-Identifier: GPL-2.0
#include "common/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace strait {

SystemError::SystemError(std::string_view action, int code)
    : Error("cannot {}: {}{}", action, std::strerror(code),
            (code == EACCES || code == EPERM) && geteuid() != 0 ? " (run it as root)" : ""),
      code_(code) {}

Descriptor::~Descriptor() {
    if (fd_ >= 0)
        close(fd_);
}

bool present(const fs::path &path) {
    return access(path.c_str(), F_OK) == 0;
}

bool is_busy(const fs::path &device) {
    const Descriptor claim(open(device.c_str(), O_RDONLY | O_EXCL | O_NONBLOCK | O_CLOEXEC));
    return !claim && errno == EBUSY;
}

std::string read_to_end(int fd, const std::string &name, std::size_t limit) {
    std::string content;
    std::array<char, 4096> part{};
    for (ssize_t got = 0; (got = read(fd, part.data(), part.size())) != 0;) {
        if (got < 0)
            throw SystemError("read " + name, errno);
        content.append(part.data(), static_cast<std::size_t>(got));
        if (content.size() > limit)
            throw Error("{} is larger than {} MiB, which is the limit", name, limit >> 20U);
    }
    return content;
}

std::string read_file(const fs::path &path, std::size_t limit) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file)
        throw SystemError("read " + path.string(), errno);
    return read_to_end(file.get(), path, limit);
}

std::optional<std::string> read_value(const fs::path &path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 4096> page{};
    const ssize_t got = file ? read(file.get(), page.data(), page.size()) : -1;
    if (got < 0)
        return std::nullopt;
    std::string value(page.data(), strnlen(page.data(), static_cast<std::size_t>(got)));
    if (value.ends_with('\n'))
        value.pop_back();
    return value;
}

std::uint64_t read_number(const fs::path &path) {
    return parse_unsigned(read_value(path).value_or("")).value_or(0);
}

void write_value(const fs::path &path, std::string_view value) {
    // An empty write would never reach the kernel's handler.
    const std::string_view bytes = value.empty() ? "\n" : value;
    const Descriptor file(open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
    if (!file || write(file.get(), bytes.data(), bytes.size()) < 0)
        throw SystemError("write " + path.string(), errno);
}

Words list_names(const fs::path &folder, std::string_view prefix) {
    Words names;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error))
        if (std::string name = entry->path().filename(); name.starts_with(prefix))
            names.push_back(std::move(name));
    std::ranges::sort(names, [](const std::string &a, const std::string &b) {
        return strverscmp(a.c_str(), b.c_str()) < 0;
    });
    return names;
}

// A symbolic link stays one, and its target is replaced.
StagedFile::StagedFile(const fs::path &path, std::string_view content, fs::perms permissions)
    : path_(fs::weakly_canonical(fs::absolute(path))), staged_(path_.string() + ".XXXXXX") {
    if (present(path_) && !fs::is_regular_file(path_))
        throw Error("cannot write {}: it is no plain file", path.string());
    std::error_code ignored;
    fs::create_directories(path_.parent_path(), ignored);
    const Descriptor file(mkostemp(staged_.data(), O_CLOEXEC));
    if (!file)
        throw SystemError("write " + path.string(), errno);

    ssize_t written = 0;
    while (!content.empty() && (written = write(file.get(), content.data(), content.size())) > 0)
        content.remove_prefix(static_cast<std::size_t>(written));
    if (!content.empty() || fchmod(file.get(), static_cast<mode_t>(permissions)) != 0 ||
        fsync(file.get()) != 0) {
        const int code = errno;
        unlink(staged_.c_str());
        throw SystemError("write " + path.string(), code);
    }
}

StagedFile::~StagedFile() {
    if (!staged_.empty())
        unlink(staged_.c_str());
}

void StagedFile::commit() {
    if (rename(staged_.c_str(), path_.c_str()) != 0)
        throw SystemError("replace " + path_.string(), errno);
    staged_.clear();
    const Descriptor folder(open(path_.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
    if (!folder || fsync(folder.get()) != 0)
        throw SystemError("sync the folder of " + path_.string(), errno);
}

fs::path previous_of(const fs::path &file) {
    return file.string() + ".old";
}

void keep_previous(const fs::path &file) {
    StagedFile(previous_of(file), read_file(file), kPrivate).commit();
}

Descriptor lock_file(const fs::path &path) {
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!file || flock(file.get(), LOCK_EX) != 0)
        throw SystemError("lock " + path.string(), errno);
    return file;
}

bool is_locked(const fs::path &path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    return file ? flock(file.get(), LOCK_SH | LOCK_NB) != 0 : errno == EACCES;
}

} // namespace strait
