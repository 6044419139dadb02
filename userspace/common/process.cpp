// SPDX-License-Identifier: GPL-2.0
#include "common/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace strait {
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
    // If our parent has left SIGCHLD ignored, the kernel would drop the exit status.
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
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
            throw NotInstalled(name_);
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

// The pidfd only cuts the last sleep short, so this also works where there is none.
bool Child::ends_within(std::chrono::milliseconds patience) {
    if (status())
        return true;
    const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
    pollfd ended{process.get(), POLLIN, 0};
    for (const auto deadline = Clock::now() + patience; !status() && Clock::now() < deadline;)
        poll(&ended, 1, kPollPeriod.count());
    return status_.has_value();
}

int Child::wait(const Watch &watch, std::chrono::milliseconds limit) {
    const auto deadline = Clock::now() + limit;
    for (watch(); !ends_within(kPollPeriod); watch())
        if (limit.count() > 0 && Clock::now() >= deadline)
            kill(-pid_, SIGKILL);
    return *status_;
}

bool Child::stop(int signal, Seconds patience) {
    if (!status())
        kill(-pid_, signal);
    return ends_within(patience);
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

Outcome run_program(const Words &command, std::chrono::milliseconds limit, const Watch &watch) {
    Child child(command, {.last_signal = SIGTERM});
    const int status = child.wait(watch, limit);
    return {status, child.log()};
}

std::string output_of(const Words &command, const Watch &watch) {
    Child child(command);
    if (const int status = child.wait(watch); status != 0)
        throw Error("{} has failed with status {}: {}", command.front(), status,
                    child.last_words());
    return child.log();
}

} // namespace strait
