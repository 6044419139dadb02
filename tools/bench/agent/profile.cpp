// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/profile.hpp"

#include <algorithm>

namespace strait::bench {
namespace {

constexpr std::size_t kMostStacks = 1000;
// perf looks at the file of every module of the kernel first, which is slow on a network's disk.
constexpr Seconds kPerfPatience{240};

std::string frame_name(const std::string &text) {
    const std::size_t start = std::min(text.find_first_not_of(" \t"), text.size());
    std::string name = text.substr(start, text.find_last_not_of(" \t") + 1 - start);
    std::ranges::replace(name, ';', ':');
    return name;
}

} // namespace

// perf starts its command once it records, and ends with it.
Profiler::Profiler(fs::path file)
    : file_(std::move(file)),
      perf_({"perf", "record", "--all-cpus", "-g", "--freq=199", "--max-size=256M", "--no-buildid",
             "--no-bpf-event", "--output", file_, "--", "sh", "-c",
             "echo @recording; exec sleep 2d"}) {
    perf_.await_ready([this] { return perf_.log().find("@recording") != std::string::npos; },
                      kPerfPatience);
}

Profiler::~Profiler() {
    std::error_code ignored;
    fs::remove(file_, ignored);
}

Figures Profiler::finish(const Watch &watch) {
    if (!perf_.stop(SIGINT, kPerfPatience))
        throw Error("perf record does not end");
    Child script({"perf", "script", "--input", file_, "--fields", "comm,ip,sym", "--no-inline"},
                 {.piped = true});
    StackFolder folder;
    while (const auto line = script.lines().receive(watch))
        folder.add_line(*line);
    if (script.wait(watch) != 0)
        throw Error("perf script has failed: {}", script.last_words());
    return folder.finish();
}

void StackFolder::add_line(const std::string &line) {
    if (line.starts_with('\t') && !frames_.empty()) {
        const std::string located = frame_name(line);
        frames_.push_back(located.substr(located.find(' ') + 1));
        return;
    }
    if (!frames_.empty()) {
        std::reverse(frames_.begin() + 1, frames_.end());
        stacks_[join(frames_, ";")]++;
        frames_.clear();
    }
    if (std::string thread = frame_name(line); !thread.empty())
        frames_.push_back(std::move(thread));
}

Figures StackFolder::finish() {
    add_line("");
    std::vector<std::pair<std::string, double>> ranked(stacks_.begin(), stacks_.end());
    std::ranges::stable_sort(ranked, std::greater(), &std::pair<std::string, double>::second);
    Figures kept;
    for (std::size_t i = 0; i < ranked.size(); i++) {
        const auto &[stack, samples] = ranked[i];
        kept[i < kMostStacks ? stack : stack.substr(0, stack.find(';')) + ";[rare stacks]"] +=
            samples;
    }
    return kept;
}

} // namespace strait::bench
