// SPDX-License-Identifier: GPL-2.0
#include "support/options.hpp"

#include <sstream>
#include <stdexcept>

namespace strait::test {

Options::Options(const std::string &argument) {
    std::istringstream parts(argument);
    std::getline(parts, verb_, ',');
    for (std::string part; std::getline(parts, part, ',');) {
        const std::size_t equals = part.find('=');
        if (equals == std::string::npos)
            throw std::invalid_argument("'" + part + "' is not key=value");
        values_[part.substr(0, equals)] = part.substr(equals + 1);
    }
}

std::string Options::text(const std::string &key, const std::string &fallback) {
    used_.insert(key);
    return has(key) ? values_.at(key) : fallback;
}

std::uint64_t Options::number(const std::string &key, std::uint64_t fallback) {
    return has(key) ? std::stoull(text(key), nullptr, 0) : fallback;
}

unsigned Options::choice(const std::string &key, const std::map<std::string, unsigned> &words) {
    const auto found = words.find(text(key));
    if (found == words.end())
        throw std::invalid_argument("'" + text(key) + "' is no choice for " + key);
    return found->second;
}

void Options::expect_all_used() const {
    for (const auto &[key, value] : values_)
        if (!used_.contains(key))
            throw std::invalid_argument(verb_ + " has no use for '" + key + "'");
}

} // namespace strait::test
