// SPDX-License-Identifier: GPL-2.0
// scsi-tool: sends SCSI commands to a disk, and prints the answers in a form that tests compare.
#include <iostream>

#include "tools/disk.hpp"

namespace strait::test {
namespace {

constexpr const char *kUsage = R"(usage: scsi-tool DEVICE STEP...
A step is verb,key=value,...
  send     cdb timeout (ms); out (a file) or in (bytes) and save (a file); scattered=1
  count    lba times: raises the big-endian 64-bit number that starts this block, by COMPARE AND
           WRITE. Prints "won VALUE", "unsure VALUE" or "refused ANSWER", unless it miscompares
  load     slot threads (2): each reads and writes a 4 KiB slot, from this one on, until killed
  stream   seed count; odd_reads=1 adds those with too short a buffer, or a buffer for nothing
)";

void run_send(const Disk &disk, Options &options) {
    Command command{from_hex(options.text("cdb")), options.has("out"), {}};
    command.data = command.writes ? read_file(options.text("out")) : Bytes(options.number("in"));
    command.scattered = options.number("scattered") != 0;
    const Answer answer =
        disk.send(command, static_cast<unsigned>(options.number("timeout", 120000)));
    if (options.has("save"))
        write_file(options.text("save"), command.data);

    std::cout << answer.describe();
    if (answer.residual != 0 && answer.good())
        std::cout << " residual=" << answer.residual;
    std::cout << '\n' << std::flush;
}

} // namespace
} // namespace strait::test

int main(int argc, char **argv) try {
    using namespace strait::test;
    const std::map<std::string, void (*)(const Disk &, Options &)> verbs{
        {"send", run_send}, {"count", run_count}, {"load", run_load}, {"stream", run_stream}};
    const std::vector<std::string> args(argv + 1, argv + argc);
    if (args.size() < 2) {
        std::cerr << kUsage;
        return 2;
    }

    const Disk disk(args[0]);
    for (const std::string &argument : std::span(args).subspan(1)) {
        Options step(argument);
        if (!verbs.contains(step.verb()))
            throw std::invalid_argument("there is no step '" + step.verb() + "'");
        const auto run = verbs.at(step.verb());
        run(disk, step);
        step.expect_all_used();
    }
    return 0;
} catch (const std::exception &error) {
    std::cerr << "scsi-tool: " << error.what() << '\n';
    return 1;
}
