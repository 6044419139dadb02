// SPDX-License-Identifier: GPL-2.0
// apply, dump and import.
#include <unistd.h>

#include <thread>

#include "straitctl/binding.hpp"
#include "straitctl/commands.hpp"
#include "straitctl/output.hpp"

namespace strait {
namespace {

// No event tells of all three of a disk, a port and an address, so they are looked for.
constexpr std::chrono::seconds kLookAgain{2};
constexpr std::chrono::seconds kTryAgain{10};

void deliver(const Context &context, const Config &config, const ConvertOptions &options) {
    if (options.output.empty()) {
        const std::string text = format_config(config, Secrets::Hidden);
        print_text(context.json ? toml_to_json(text) : text);
        if (config.has_secrets())
            remark("CHAP secrets are hidden; --output writes them to a private file");
        return;
    }

    const Descriptor lock = present(options.output) && present(context.machine.notes())
                                ? lock_target(context.machine)
                                : Descriptor(-1);
    const bool replaces = fs::is_regular_file(options.output);
    if (replaces)
        keep_previous(options.output);
    StagedFile(options.output, format_config(config, Secrets::Shown), kPrivate).commit();
    if (replaces)
        remark(fmt::format("what was in {} is now in {}", options.output,
                           previous_of(options.output).string()));
}

} // namespace

int run_apply(const Context &context, const ApplyOptions &options) {
    Request request;
    request.file = context.file;
    request.scope = options.wait ? Request::Scope::Service : Request::Scope::Whole;
    request.dry_run = options.dry_run;
    request.force = options.force;
    if (options.dry_run)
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

int run_dump(const Context &context, const ConvertOptions &options) {
    if (geteuid() != 0 && context.machine.root == "/")
        throw Error("only root can read all of the target's settings");
    Words left_out;
    deliver(context, read_for_dump(context.machine, left_out), options);
    for (const std::string &what : left_out)
        remark("left out, since the file has no way to say it: " + what);
    return 0;
}

int run_import(const Context &context, const ConvertOptions &options) {
    Words left_out;
    const Config config = parse_saveconfig(read_file(options.input), options.input, left_out);
    for (const std::string &what : left_out)
        remark("cannot convert " + what);
    if (!left_out.empty() && !options.partial)
        throw Error("nothing was written; --partial converts the rest");

    for (const std::string &text : config.remarks)
        remark(text);
    deliver(context, config, options);
    if (config.uses(Protocol::Srp))
        remark(fmt::format(
            "targetcli does not save rdma_cm_port; it is {} unless [srp] says otherwise",
            kSrpPort));
    return 0;
}

} // namespace strait
