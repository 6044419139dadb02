// SPDX-License-Identifier: GPL-2.0
// apply and stop.
#include <thread>

#include "straitctl/binding.hpp"
#include "straitctl/commands.hpp"
#include "straitctl/output.hpp"

namespace strait {
namespace {

// No event tells of all three of a disk, a port and an address, so they are looked for.
constexpr std::chrono::seconds kLookAgain{2};
constexpr std::chrono::seconds kTryAgain{10};

} // namespace

int run_apply(const Context &context, const ApplyOptions &options) {
    Request request;
    request.file = context.file;
    request.scope = options.wait ? Request::Scope::Service : Request::Scope::Whole;
    request.dry_run = options.guards.dry_run;
    request.force = options.guards.force;
    if (options.guards.dry_run)
        return report(apply_config(context.machine, load_config(context.file), request), request,
                      context.json);

    // The file is read anew each time, since an export may have come in between.
    std::chrono::seconds pause = kLookAgain;
    for (std::optional<Words> waiting;; std::this_thread::sleep_for(pause)) {
        const Descriptor lock = lock_target(context.machine);
        const Config config = load_config(context.file);
        if (Config probe = config;
            waiting &&
            waiting ==
                bind_to_machine(context.machine, probe, read_running(context.machine)).reasons)
            continue;

        const Applied applied = apply_config(context.machine, config, request);
        const int status = report(applied, request, context.json);
        if (applied.waiting.empty())
            return status;
        // It was not given for whatever is written into the file later.
        request.force = false;
        waiting = applied.waiting;
        // While it waits, systemd cannot start it again for what has failed.
        if (!applied.failures.empty())
            waiting.reset();
        pause = waiting ? kLookAgain : kTryAgain;
    }
}

int run_stop(const Context &context, const Guards &guards) {
    const Descriptor lock = guards.dry_run ? Descriptor(-1) : lock_target(context.machine);
    Request request;
    request.file = context.file;
    request.dry_run = guards.dry_run;
    request.force = guards.force;
    return report(stop_config(context.machine, request), request, context.json);
}

} // namespace strait
