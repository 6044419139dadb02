// SPDX-License-Identifier: GPL-2.0
// top: the rates of each channel and LUN, from two readings of their counters.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>

#include "common/waiting.hpp"
#include "straitctl/edit.hpp"
#include "straitctl/lun_report.hpp"
#include "straitctl/output.hpp"
#include "straitctl/tables.hpp"

namespace strait {
namespace {

// Has the kernel time commands for as long as it lasts, unless somebody else has asked already.
class Timing {
  public:
    explicit Timing(const Machine &machine)
        : switch_(machine.modules() / "strait/parameters/timing") {}
    Timing(const Timing &) = delete;
    Timing &operator=(const Timing &) = delete;
    ~Timing() {
        if (ours_)
            set("N");
    }

    // Each time, since another top may have ended.
    void keep_on() {
        if (read_value(switch_) == "N")
            ours_ = set("Y");
    }

  private:
    bool set(const char *value) noexcept try {
        write_value(switch_, value);
        return true;
    } catch (const std::exception &) {
        return false;
    }

    fs::path switch_;
    bool ours_ = false;
};

struct Reading {
    Json identity;
    std::map<std::string, std::uint64_t> counters;
    Clock::time_point time;
};

// By the channel's folder.
using Readings = std::map<std::pair<std::uint64_t, std::string>, Reading>;

Readings read_channels(const Machine &machine) {
    Readings readings;
    for (const Session &session : read_sessions(machine)) {
        for (const std::string &channel : session.channels) {
            const fs::path folder = session.folder / channel;
            Reading reading{{{"session", session.id},
                             {"channel", channel},
                             {"protocol", name_of(session.protocol)},
                             {"acl", session.acl},
                             {"cpu", read_number(folder / "cpu")}},
                            {},
                            Clock::now()};
            for (const char *file :
                 {"stats/commands", "stats/express", "stats/read_bytes", "stats/write_bytes",
                  "stats/timed", "stats/timed_ns", "cq/completions", "cq/notifications"})
                reading.counters[file] = read_number(folder / file);
            if (present(folder))
                readings[{session.id, channel}] = reading;
        }
    }
    return readings;
}

Json rates_between(const Reading &before, const Reading &after) {
    const double seconds = std::chrono::duration<double>(after.time - before.time).count();
    const auto gain = [&](const char *file) {
        return static_cast<double>(after.counters.at(file) - before.counters.at(file));
    };
    const auto ratio = [&](const char *part, const char *whole, double scale) {
        return gain(whole) > 0 ? Json(gain(part) / gain(whole) * scale) : Json();
    };
    Json rates = after.identity;
    rates["iops"] = gain("stats/commands") / seconds;
    rates["read_mib_s"] = gain("stats/read_bytes") / seconds / (1U << 20U);
    rates["write_mib_s"] = gain("stats/write_bytes") / seconds / (1U << 20U);
    rates["latency_us"] = ratio("stats/timed_ns", "stats/timed", 1e-3);
    rates["express_percent"] = ratio("stats/express", "stats/commands", 100);
    rates["completions_per_interrupt"] = ratio("cq/completions", "cq/notifications", 1);
    return rates;
}

std::string format_rates(std::vector<Json> channels) {
    std::ranges::stable_sort(
        channels, [](const Json &a, const Json &b) { return a.at("iops") > b.at("iops"); });
    std::vector<Words> rows{{"SESSION", "CHANNEL", "CPU", "IOPS", "READ-MiB/s", "WRITE-MiB/s",
                             "LATENCY-us", "EXPRESS%", "PER-IRQ", "INITIATOR"}};
    for (const Json &rates : channels) {
        rows.push_back({figure(rates.at("session"), 0), rates.at("channel"),
                        figure(rates.at("cpu"), 0), figure(rates.at("iops"), 0),
                        figure(rates.at("read_mib_s"), 1), figure(rates.at("write_mib_s"), 1),
                        figure(rates.at("latency_us"), 1), figure(rates.at("express_percent"), 0),
                        figure(rates.at("completions_per_interrupt"), 1), rates.at("acl")});
    }
    return format_table(rows);
}

class LunRates {
  public:
    explicit LunRates(const Context &context)
        : machine_(&context.machine), hosts_(known_hosts(context)) {
        read();
    }

    // Since the last call, the busiest first.
    Json read() {
        const Config running = read_running(*machine_).config;
        const Clock::time_point now = Clock::now();
        std::vector<Json> luns;
        decltype(counts_) counts;
        for (LunUse &use : read_lun_uses(*machine_, running)) {
            const std::pair key{use.session.id, use.seen_as};
            counts[key] = use.counts;
            if (!counts_.contains(key))
                continue;
            use.counts = use.counts.since(counts_.at(key));
            luns.push_back(describe_lun_use(*machine_, running, hosts_, use,
                                            std::chrono::duration<double>(now - time_).count()));
        }
        counts_ = std::move(counts);
        time_ = now;
        std::ranges::stable_sort(luns, std::greater(), [](const Json &lun) {
            return lun.at("reads").get<std::uint64_t>() + lun.at("writes").get<std::uint64_t>();
        });
        return luns;
    }

  private:
    const Machine *machine_;
    Hosts hosts_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, LunCounts> counts_; // by session and number
    Clock::time_point time_;
};

// They are taken between readings, so that timing is always switched off again.
sigset_t hold_back_signals() {
    sigset_t signals{};
    sigemptyset(&signals);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE})
        sigaddset(&signals, signal);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    return signals;
}

} // namespace

int run_top(const Context &context, const TopOptions &options) {
    if (!context.machine.has_module("strait"))
        throw Error("Strait is not loaded");
    const sigset_t signals = hold_back_signals();
    const auto nanoseconds = static_cast<long>(options.interval * 1e9);
    const timespec pause{nanoseconds / 1000000000, nanoseconds % 1000000000};
    Timing timing(context.machine);
    timing.keep_on();

    Readings before = read_channels(context.machine);
    LunRates lun_rates(context);
    for (unsigned shown = 0; (options.count == 0 || shown < options.count) &&
                             sigtimedwait(&signals, nullptr, &pause) < 0;
         shown++) {
        Readings after = read_channels(context.machine);
        std::vector<Json> channels;
        for (const auto &[key, reading] : after)
            if (before.contains(key))
                channels.push_back(rates_between(before.at(key), reading));
        const Json luns = lun_rates.read();
        std::string text = format_rates(channels);
        if (!luns.empty())
            text += "\n" + format_lun_uses(luns, "") + format_off_lane(luns);
        if (context.json)
            print_json({{"channels", channels}, {"luns", luns}});
        else
            print_text(isatty(STDOUT_FILENO) != 0 ? "\x1b[H\x1b[J" + text : text + "\n");
        before = std::move(after);
        timing.keep_on();
    }
    return 0;
}

} // namespace strait
