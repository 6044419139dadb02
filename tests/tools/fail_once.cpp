// SPDX-License-Identifier: GPL-2.0
// For LD_PRELOAD: makes one change to configfs fail, the one whose number is in STRAIT_FAIL_AT.
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string_view>

namespace {

bool is_due() {
    static long calls = 0;
    const char *wanted = std::getenv("STRAIT_FAIL_AT"); // NOLINT(concurrency-mt-unsafe)
    if (wanted == nullptr || ++calls != std::strtol(wanted, nullptr, 10))
        return false;
    errno = ENOANO; // which nothing else gives
    return true;
}

bool fails(std::string_view path) {
    return path.starts_with("/sys/kernel/config/") && is_due();
}

int call(long number, const char *path, long more = 0) {
    return fails(path) ? -1 : static_cast<int>(syscall(number, path, more));
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
extern "C" {

int mkdir(const char *path, mode_t mode) noexcept {
    return call(SYS_mkdir, path, mode);
}

int rmdir(const char *path) noexcept {
    return call(SYS_rmdir, path);
}

int unlink(const char *path) noexcept {
    return call(SYS_unlink, path);
}

int symlink(const char *from, const char *path) noexcept {
    return fails(path) ? -1 : static_cast<int>(syscall(SYS_symlink, from, path));
}

ssize_t write(int fd, const void *data, size_t size) {
    constexpr long kConfigfsMagic = 0x62656570;
    struct statfs system{};
    if (fstatfs(fd, &system) == 0 && system.f_type == kConfigfsMagic && is_due())
        return -1;
    return syscall(SYS_write, fd, data, size);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
