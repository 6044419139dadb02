// SPDX-License-Identifier: GPL-2.0
// rdma-probe: an initiator that follows a script, to do what stock initiators never do.
#include <sys/prctl.h>

#include <csignal>
#include <filesystem>
#include <iostream>
#include <thread>

#include "probe/iser_channel.hpp"
#include "probe/raw_channel.hpp"
#include "probe/srp_channel.hpp"

namespace strait::test {
namespace {

using namespace std::chrono_literals;

constexpr const char *kUsage =
    R"(usage: rdma-probe srp|iser|raw ADDRESS PORT TARGET INITIATOR STEP...
A step is verb,key=value,... and prints a line for each answer.
  login     ext: opens a channel for that initiator, and makes it the current one
  channel   index: makes an earlier channel the current one
  command   cdb tag lun count attribute (head, ordered or aca); copies (with one buffer)
            out (a file), or in (bytes) and save (a file); to lie: key length
  manage    function task tag lun
  raw       hex length
  wait      count: prints the next messages, or "closed"
  time      text: reads up to a message that has it; prints how many came before that one, and
            the microseconds since the last step that sent something
  peek      prints a message that is there already, or "nothing"
  pause     name: prints "paused NAME", and goes on when /tmp/NAME exists
SRP, where TARGET and INITIATOR are GUIDs:
  login     action size formats immediate (offset, or 0) opcode reads target; stop=asked
  command   immediate=1, or pieces and listed for an indirect descriptor
            to lie: total table format
iSER, where TARGET is an IQN, and INITIATOR is one but for the number ext:
  login     any iSCSI key, such as FirstBurstLength; tsih, reads; show (a key)
            stop=connected or stop=midway; pings=show or pings=ignore
  command   withhold=1 to send no Data-Out; skip (CmdSNs); to lie: opcode flags ctrl dlength
  data      tag out offset size ttt: a Data-Out
  hello     min max (versions) ird length
  nop       tag hex
  text      tag hex
  logout    tag reason cid
  window    prints how many more commands the target has said that it takes
Raw, where TARGET and INITIATOR mean nothing:
  login     hex: the private data
)";

class Script {
  public:
    Script(std::string protocol, Endpoints endpoints)
        : protocol_(std::move(protocol)), endpoints_(std::move(endpoints)) {}

    void run(Options step) {
        const std::string &verb = step.verb();
        if (verb == "login") {
            current_ = channels_.size();
            if (protocol_ == "iser")
                channels_.push_back(std::make_unique<IserChannel>(endpoints_));
            else if (protocol_ == "raw")
                channels_.push_back(std::make_unique<RawChannel>(endpoints_));
            else
                channels_.push_back(std::make_unique<SrpChannel>(endpoints_));
            say(channel().login(step));
        } else if (verb == "channel") {
            current_ = step.number("index");
        } else if (verb == "wait") {
            for (std::uint64_t left = step.number("count", 1); left > 0; left--)
                say(channel().next_message(60s));
        } else if (verb == "time") {
            time_until(step.text("text"));
        } else if (verb == "peek") {
            say(channel().next_message(0s));
        } else if (verb == "pause") {
            pause(step.text("name"));
        } else {
            last_sent_ = std::chrono::steady_clock::now();
            if (const std::string line = channel().run(step); !line.empty())
                say(line);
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

    void time_until(const std::string &text) {
        unsigned before = 0;
        for (;; before++) {
            const std::string line = channel().next_message(60s);
            if (line.find(text) != std::string::npos)
                break;
            if (line == "closed" || line == "nothing")
                throw std::runtime_error("no message had '" + text + "'");
        }
        const auto waited = std::chrono::steady_clock::now() - last_sent_;
        say("timed " + std::to_string(before) + " " + std::to_string(waited / 1us));
    }

    Channel &channel() { return *channels_.at(current_); }

    std::string protocol_;
    Endpoints endpoints_;
    std::vector<std::unique_ptr<Channel>> channels_;
    std::size_t current_ = 0;
    std::chrono::steady_clock::time_point last_sent_;
};

} // namespace
} // namespace strait::test

int main(int argc, char **argv) try {
    using namespace strait::test;
    const std::vector<std::string> args(argv + 1, argv + argc);
    if (args.size() < 6 || (args[0] != "srp" && args[0] != "iser" && args[0] != "raw")) {
        std::cerr << kUsage;
        return 2;
    }
    // One that outlived its job would take the file that a later probe's pause waits for.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const strait::Endpoint portal{args[1], static_cast<std::uint16_t>(std::stoul(args[2]))};
    Script script(args[0], {portal, args[3], args[4]});
    for (const std::string &step : std::span(args).subspan(5))
        script.run(Options(step));
    return 0;
} catch (const std::exception &error) {
    std::cerr << "rdma-probe: " << error.what() << '\n';
    return 1;
}
