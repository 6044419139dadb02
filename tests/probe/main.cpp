// SPDX-License-Identifier: GPL-2.0
// srp-probe: an SRP initiator that follows a script, to do what stock initiators never do.
#include <filesystem>
#include <iostream>
#include <thread>

#include "probe/srp_channel.hpp"

namespace strait::test {
namespace {

using namespace std::chrono_literals;

constexpr const char *kUsage = R"(usage: srp-probe HOST PORT TARGET_GUID INITIATOR_GUID STEP...
A step is verb,key=value,... and prints a line for each answer.
  login     opens a channel and makes it the current one:
            ext action size formats immediate (offset, or 0) opcode reads target
  channel   index: makes an earlier channel the current one
  command   cdb tag lun attribute count; out (a file) or in (bytes) and save (a file)
            immediate=1, or pieces and listed for an indirect descriptor
            to lie: total table key format length
  manage    function task tag lun
  raw       hex length
  wait      count: prints the next messages, or "closed"
  peek      prints a message that is there already, or "nothing"
  pause     name: prints "paused NAME", and goes on when /tmp/NAME exists
)";

class Script {
  public:
    explicit Script(Endpoints endpoints) : endpoints_(std::move(endpoints)) {}

    void run(Options step) {
        const std::string &verb = step.verb();
        if (verb == "login") {
            current_ = channels_.size();
            say(channels_.emplace_back(endpoints_).login(step));
        } else if (verb == "channel") {
            current_ = step.number("index");
        } else if (verb == "command") {
            channel().command(step);
        } else if (verb == "manage") {
            channel().manage(step);
        } else if (verb == "raw") {
            channel().raw(step);
        } else if (verb == "wait") {
            for (std::uint64_t left = step.number("count", 1); left > 0; left--)
                say(channel().next_message(60s));
        } else if (verb == "peek") {
            say(channel().next_message(0s));
        } else if (verb == "pause") {
            pause(step.text("name"));
        } else {
            throw std::invalid_argument("there is no step '" + verb + "'");
        }
        step.expect_all_used();
    }

  private:
    static void say(const std::string &line) { std::cout << line << '\n' << std::flush; }

    static void pause(const std::string &name) {
        say("paused " + name);
        while (!std::filesystem::remove("/tmp/" + name))
            std::this_thread::sleep_for(50ms);
    }

    SrpChannel &channel() { return channels_.at(current_); }

    Endpoints endpoints_;
    std::deque<SrpChannel> channels_;
    std::size_t current_ = 0;
};

} // namespace
} // namespace strait::test

int main(int argc, char **argv) try {
    using namespace strait::test;
    const std::vector<std::string> args(argv + 1, argv + argc);
    if (args.size() < 5) {
        std::cerr << kUsage;
        return 2;
    }
    Script script(
        {args[0], args[1], std::stoull(args[2], nullptr, 16), std::stoull(args[3], nullptr, 16)});
    for (const std::string &step : std::span(args).subspan(4))
        script.run(Options(step));
    return 0;
} catch (const std::exception &error) {
    std::cerr << "srp-probe: " << error.what() << '\n';
    return 1;
}
