// SPDX-License-Identifier: GPL-2.0
#include "bench/host.hpp"

#include "bench/protocol.hpp"

namespace strait::bench {

std::string title_of(const HostPlan &host) {
    return fmt::format("the {}{}", host.role, host.name.empty() ? "" : " (" + host.name + ")");
}

HostLost::HostLost(const HostPlan &host, std::string_view why, std::string log)
    : Error("{} {}", title_of(host), why), target_(host.role == "target"),
      log_(std::make_shared<std::string>(std::move(log))) {}

std::optional<std::string> failure_of(const std::function<void()> &action) {
    try {
        action();
        return std::nullopt;
    } catch (const HostLost &) {
        throw;
    } catch (const Error &error) {
        return error.what();
    }
}

Host::Host(HostPlan plan, Seconds patience)
    : plan_(std::move(plan)), transport_(plan_.command, {.piped = true, .last_signal = SIGTERM}) {
    // A login script may print something first.
    const auto deadline = Clock::now() + patience;
    std::optional<std::string> release;
    while (!release)
        release = between(next_line(deadline, check_signals), kGreeting, "\n");
    if (*release != STRAIT_VERSION)
        throw Error("{} has strait-bench {}, and this is {}; install the same release",
                    title_of(plan_), *release, STRAIT_VERSION);
    call("begin", {{"role", plan_.role}}, patience, check_signals).get_to(facts_);
}

// The agent ends when its input does, and the next one waits for that.
Host::~Host() {
    transport_.stop(SIGTERM, Seconds(5));
}

void Host::give_up(std::string_view why, std::string log) {
    lost_ = true;
    throw HostLost(plan_, why, std::move(log));
}

void Host::check_alive() {
    if (!transport_.status())
        return;
    constexpr int kNotFound = 127;
    if (last_id_ == 0 && transport_.status() == kNotFound)
        throw Error("{} has no strait-bench; install strait-tools there, or name its 'program': {}",
                    title_of(plan_), transport_.last_words());
    give_up(fmt::format("{}{}", last_id_ == 0 ? "cannot be reached" : "has gone",
                        transport_.log().empty() ? "" : ": " + transport_.last_words()));
}

std::string Host::next_line(Clock::time_point deadline, const Watch &watch) {
    auto line = transport_.lines().receive([&] {
        watch();
        if (!transport_.lines().pending())
            check_alive();
        if (Clock::now() > deadline)
            give_up("has not answered in time");
    });
    if (line)
        return std::move(*line);
    wait_until([this] { return transport_.status().has_value(); }, Seconds(5));
    check_alive();
    give_up("has hung up");
}

void Host::send(const char *operation, Json arguments) {
    arguments["op"] = operation;
    arguments["id"] = ++last_id_;
    // receive() finds out why.
    static_cast<void>(transport_.lines().send(format_json(arguments)));
}

Json Host::receive(Seconds patience, const Watch &watch) {
    for (const auto deadline = Clock::now() + patience;;) {
        Json reply = Json::parse(next_line(deadline, watch), nullptr, false);
        // Others are those of cancelled requests.
        if (!reply.is_object() || reply.value("id", 0U) != last_id_)
            continue;
        if (reply.contains("error"))
            throw Error("on {}: {}", title_of(plan_), reply["error"].get<std::string>());
        return std::move(reply.at("result"));
    }
}

Json Host::call(const char *operation, Json arguments, Seconds patience, const Watch &watch) {
    send(operation, std::move(arguments));
    return receive(patience, watch);
}

} // namespace strait::bench
