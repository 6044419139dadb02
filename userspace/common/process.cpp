// SPDX-License-Identifier: GPL-2.0
#include "common/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/files.hpp"

namespace strait {

// Output goes to memory and not to a pipe, which a daemon that it starts would keep open.
Outcome run_program(Words command, std::chrono::milliseconds limit) {
    const Descriptor output(memfd_create("output", MFD_CLOEXEC));
    if (!output)
        throw SystemError("run " + command.front(), errno);
    std::vector<char *> argv;
    for (std::string &word : command)
        argv.push_back(word.data());
    argv.push_back(nullptr);

    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDERR_FILENO);
    pid_t child = 0;
    const int error =
        posix_spawnp(&child, command.front().c_str(), &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        throw SystemError("run " + command.front(), error);

    if (limit.count() > 0) {
        const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
        pollfd ended{process.get(), POLLIN, 0};
        if (process && poll(&ended, 1, static_cast<int>(limit.count())) == 0)
            kill(child, SIGKILL);
    }
    int status = 0;
    if (waitpid(child, &status, 0) < 0 || lseek(output.get(), 0, SEEK_SET) < 0)
        throw SystemError("wait for " + command.front(), errno);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            read_to_end(output.get(), "the output of " + command.front())};
}

} // namespace strait
