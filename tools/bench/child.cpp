// SPDX-License-Identifier: GPL-2.0
#include "bench/child.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

namespace strait::bench {
namespace {

constexpr off_t kLongestLog = off_t{1} << 20U;

std::pair<Descriptor, Descriptor> socket_pair() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw SystemError("make a socket pair", errno);
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// Returns only if it fails. posix_spawn() cannot ask for a signal at the parent's death.
void become(Words &command, const ChildOptions &options, int socket, int log) {
    setsid();
    prctl(PR_SET_PDEATHSIG, options.last_signal);
    const int input = options.piped ? socket : open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return;
    dup2(input, STDIN_FILENO);
    dup2(options.piped ? socket : log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    for (const auto &[name, value] : options.environment)
        setenv(name.c_str(), value.c_str(), 1);
    if (!options.folder.empty() && chdir(options.folder.c_str()) != 0)
        return;

    std::vector<char *> argv;
    for (std::string &word : command)
        argv.push_back(word.data());
    argv.push_back(nullptr);
    execvp(command.front().c_str(), argv.data());
}

} // namespace

Child::Child(Words command, const ChildOptions &options)
    : name_(command.at(0)), log_(memfd_create("log", MFD_CLOEXEC)) {
    auto [ours, theirs] = socket_pair();
    auto [verdict, failure] = socket_pair();
    pid_ = log_ && fcntl(log_.get(), F_SETFL, O_APPEND) == 0 ? fork() : -1;
    if (pid_ < 0)
        throw SystemError("run " + name_, errno);
    if (pid_ == 0) {
        become(command, options, theirs.get(), log_.get());
        const int code = errno;
        _exit(write(failure.get(), &code, sizeof code) > 0 ? 127 : 126);
    }

    // Once ours is closed, the other copy goes with a successful exec.
    static_cast<void>(Descriptor(std::move(failure)));
    if (int code = 0; read(verdict.get(), &code, sizeof code) > 0) {
        waitpid(pid_, nullptr, 0);
        if (code == ENOENT)
            throw Error("{} is not installed, or not in the PATH", printable(name_));
        throw SystemError("run " + name_, code);
    }
    lines_.emplace(ours.get(), ours.get());
    socket_.emplace(std::move(ours));
}

// One that is stuck in a dead disk is left to end when the disk goes.
Child::~Child() {
    if (!stop(SIGTERM, Seconds(2)))
        stop(SIGKILL, Seconds(2));
}

std::optional<int> Child::status() {
    if (int raw = 0; !status_ && waitpid(pid_, &raw, WNOHANG) == pid_)
        status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
    return status_;
}

int Child::wait(const Watch &watch) {
    while (!wait_until([&] { return watch(), status().has_value(); }, Seconds(60))) {
    }
    return *status_;
}

bool Child::stop(int signal, Seconds patience) {
    if (!status())
        kill(-pid_, signal);
    return wait_until([this] { return status().has_value(); }, patience);
}

void Child::await_ready(const std::function<bool()> &ready, Seconds patience) {
    if (!wait_until([&] { return status() || ready(); }, patience))
        throw Error("{} has not started within {} s: {}", name_, patience.count(), last_words());
    if (status())
        throw Error("{} has not started: {}", name_, last_words());
}

std::string Child::log() const {
    const off_t size = lseek(log_.get(), 0, SEEK_END);
    std::string text(static_cast<std::size_t>(std::clamp<off_t>(size, 0, kLongestLog)), '\0');
    if (pread(log_.get(), text.data(), text.size(), size - static_cast<off_t>(text.size())) < 0)
        throw SystemError("read the output of " + name_, errno);
    return text;
}

std::string Child::last_words() const {
    Words lines = split(log(), '\n');
    std::erase(lines, "");
    if (lines.size() > 3)
        lines.erase(lines.begin(), lines.end() - 3);
    return lines.empty() ? "it printed nothing" : printable(join(lines, "; ").substr(0, 600));
}

std::string output_of(const Words &command, const Watch &watch, const ChildOptions &options) {
    Child child(command, options);
    if (const int status = child.wait(watch); status != 0)
        throw Error("{} has failed with status {}: {}", command.front(), status,
                    child.last_words());
    return child.log();
}

} // namespace strait::bench
