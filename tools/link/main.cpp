// SPDX-License-Identifier: GPL-2.0
// strait-link's command line. Documentation/man/strait-link.1 describes it.
#include <CLI/CLI.hpp>
#include <sys/resource.h>

#include "common/error.hpp"
#include "common/output.hpp"
#include "link/client.hpp"
#include "link/server.hpp"

namespace strait::link {
namespace {

// CLI11's own would let "nan" through.
template <typename Number> CLI::Validator within(Number lowest, Number highest) {
    const std::string range = fmt::format("{} to {}", lowest, highest);
    return {[=](const std::string &text) {
                double value = 0;
                const bool fits = CLI::detail::lexical_cast(text, value) &&
                                  value >= static_cast<double>(lowest) &&
                                  value <= static_cast<double>(highest);
                return fits ? "" : fmt::format("'{}' is not from {}", printable(text), range);
            },
            range};
}

void add_size(CLI::App &app, const char *name, std::uint64_t &size, const char *help) {
    app.add_option_function<std::string>(
           name,
           [name, &size](const std::string &text) {
               size = parse_size(text).value_or(0);
               if (size == 0)
                   throw CLI::ValidationError(name, "a size is like 4096, 64k or 2G");
           },
           help)
        ->default_str(format_size(size));
}

// As a number. CLI11 would take one digit for a character.
CLI::Option *add_byte(CLI::App &app, const char *name, std::optional<std::uint8_t> &byte,
                      unsigned highest, const char *help) {
    return app
        .add_option_function<unsigned>(
            name, [&byte](unsigned value) { byte = static_cast<std::uint8_t>(value); }, help)
        ->check(within(0U, highest));
}

CLI::App *add_server(CLI::App &parent, ServerOptions &options) {
    CLI::App &app = *parent.add_subcommand("serve", "Be the other end, until stopped");
    app.option_defaults()->always_capture_default();
    app.add_option("--bind", options.bind, "Only on this address");
    app.add_option("-p,--port", options.port, "RDMA CM's port")->check(within(1, UINT16_MAX));
    add_size(app, "--max-size", options.max_size, "Of a message");
    add_size(app, "--max-memory", options.max_memory, "Of all clients' buffers");
    app.add_option("--max-depth", options.max_depth, "Of a queue pair")
        ->check(within(1U, kDeepestQueue));
    app.add_option("--max-queue-pairs", options.max_queue_pairs, "Of all clients")
        ->check(within(1, 65536));
    app.add_option("--timeout", options.timeout, "Seconds after which a silent client is dropped")
        ->check(within(3, 86400));
    return &app;
}

// Returns those that a baseline fixes.
std::vector<CLI::Option *> add_method(CLI::App &app, Sweep &sweep, Method &method) {
    CLI::Option *duration = app.add_option("-t,--duration", method.seconds, "Seconds for each case")
                                ->capture_default_str()
                                ->check(within(kShortestDuration, kLongestDuration));
    CLI::Option *pause = app.add_option("--pause", method.pause_us, "Microseconds between messages")
                             ->check(within(1U, kLongestPause));
    return {
        duration,
        pause,
        app.add_option("-o,--operation", sweep.operations, "read, write or send, or a list"),
        app.add_option("-s,--size", sweep.sizes, "Bytes: 4k, a list 8,4k, or a range 8-1M"),
        app.add_option("-d,--depth", sweep.depths, "Messages under way on each queue pair"),
        app.add_option("-q,--queue-pairs", sweep.queue_pairs, "How many; also a list or a range"),
        app.add_option("-n,--iterations", method.iterations, "Messages on each queue pair")
            ->check(within(std::uint64_t{1}, kMostIterations))
            ->excludes(duration),
        app.add_flag("--events", method.events, "Sleep for completions, in place of busy polling"),
        app.add_flag("--inline", method.inline_sends, "Put small messages into the work request"),
        app.add_flag("--warm", method.warm, "Post empty requests during pauses")->needs(pause),
        app.add_option("--threads", method.threads, "Each with its own queue pairs")
            ->check(within(1U, kMostThreads)),
        app.add_flag("--bidirectional", method.bidirectional, "Move data both ways at once"),
        add_byte(app, "--tos", method.route.type_of_service, UINT8_MAX,
                 "Type of service: on RoCE, four times the DSCP, plus the ECN bits"),
        add_byte(app, "--sl", method.route.service_level, kHighestServiceLevel,
                 "InfiniBand's service level"),
        app.add_flag("--verify", method.verify, "Check the data of every message")};
}

void add_client(CLI::App &app, ClientOptions &options) {
    app.add_option("host", options.host, "Where 'strait-link serve' runs: its RDMA port's address");
    app.add_option("-p,--port", options.port, "RDMA CM's port")
        ->capture_default_str()
        ->check(within(1, UINT16_MAX));
    const std::vector<CLI::Option *> fixed = add_method(app, options.sweep, options.method);
    app.add_option("--cpu", options.method.cpu, "Run on this CPU")->check(within(0U, kHighestCpu));
    app.add_option("--source", options.method.route.source, "The local address to send from");
    app.add_option("--rounds", options.rounds, "Repeat all cases (default: 1, or 7 for a baseline)")
        ->check(within(1U, kMostRounds));
    CLI::Option *save = app.add_option("--save", options.save, "Write a baseline to this file");
    CLI::Option *check =
        app.add_option("--check", options.check, "Repeat this baseline's run, and compare")
            ->excludes(save);
    for (CLI::Option *option : fixed)
        check->excludes(option);
    app.add_option("--tolerance", options.tolerance_percent, "Percent that are no loss")
        ->capture_default_str()
        ->check(within(0, 99))
        ->needs(check);
    app.add_option("--tail-tolerance", options.tail_tolerance_percent,
                   "The same, of the 99% latency")
        ->capture_default_str()
        ->check(within(0, 10000))
        ->needs(check);
    app.add_option("--timeout", options.timeout, "Seconds to wait for the server")
        ->capture_default_str()
        ->check(within(1, 86400));
    app.add_flag("--json", options.json, "Print the result as JSON");
}

// Each queue pair pins memory, and on the server takes a descriptor.
void raise_limits() {
    for (const auto resource : {RLIMIT_MEMLOCK, RLIMIT_NOFILE}) {
        if (rlimit limit{}; getrlimit(resource, &limit) == 0) {
            limit.rlim_cur = limit.rlim_max;
            setrlimit(resource, &limit);
        }
    }
}

int run(int argc, char **argv) {
    CLI::App app("Measures the latency and bandwidth of an RDMA link.", "strait-link");
    app.set_version_flag("--version", STRAIT_VERSION);
    ServerOptions server;
    ClientOptions client;
    const CLI::App *serving = add_server(app, server);
    add_client(app, client);
    try {
        app.parse(argc, argv);
        if (*serving && !app.parse_order().empty())
            throw CLI::ValidationError("serve", "it takes no host, and its options follow it");
        if (!*serving && client.host.empty())
            throw CLI::RequiredError("A host, or 'serve',");
    } catch (const CLI::ParseError &error) {
        return app.exit(error) == 0 ? 0 : 2;
    }
    raise_limits();
    if (*serving)
        serve(server);
    return run_client(client);
}

} // namespace
} // namespace strait::link

int main(int argc, char **argv) try {
    return strait::link::run(argc, argv);
} catch (const std::exception &error) {
    strait::remark(error.what());
    return 1;
}
