// SPDX-License-Identifier: GPL-2.0
#include "bench/bisect/identity.hpp"

#include <algorithm>

namespace strait::bench {
namespace {

Words release_numbers(std::string_view name) {
    name.remove_prefix(name.starts_with('v') ? 1 : 0);
    Words numbers = split(name.substr(0, name.find_first_not_of("0123456789.")), '.');
    std::erase(numbers, "");
    return numbers;
}

std::string fact(const Facts &facts, const char *key) {
    return facts.contains(key) ? facts.at(key) : "";
}

bool on_every_host(const Boot &one, const Boot &other, const auto &alike) {
    return std::ranges::equal(one.hosts, other.hosts, [&](const auto &left, const auto &right) {
        return alike(left.second, right.second);
    });
}

} // namespace

bool names_a_release(const std::string &name) {
    return release_numbers(name).size() >= 2;
}

bool runs_series(const Boot &boot, const std::string &name) {
    return std::ranges::any_of(boot.hosts, [&](const auto &host) {
        Words running = release_numbers(fact(host.second.system, "kernel"));
        Words wanted = release_numbers(name);
        // Many a distribution calls every release of a series 6.1.0.
        if (running.size() > 2 && running[2] == "0")
            wanted.resize(2);
        running.resize(wanted.size(), "0");
        return running == wanted;
    });
}

bool runs_release(const Boot &boot, const std::string &release) {
    return std::ranges::any_of(boot.hosts, [&](const auto &host) {
        return fact(host.second.system, "kernel") == release;
    });
}

bool same_kernel(const Boot &one, const Boot &other) {
    return on_every_host(one, other, [](const HostFacts &left, const HostFacts &right) {
        return left.builds.contains("vmlinux") &&
               fact(left.builds, "vmlinux") == fact(right.builds, "vmlinux");
    });
}

bool same_software(const Boot &one, const Boot &other) {
    return same_kernel(one, other) &&
           on_every_host(one, other, [](const HostFacts &left, const HostFacts &right) {
               return fact(left.system, "cmdline") == fact(right.system, "cmdline") &&
                      std::ranges::all_of(left.builds, [&](const auto &module) {
                          const auto theirs = right.builds.find(module.first);
                          return theirs == right.builds.end() || theirs->second == module.second;
                      });
           });
}

} // namespace strait::bench
