// SPDX-License-Identifier: GPL-2.0
// One argument of the form "verb,key=value,key=value".
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace strait::test {

class Options {
  public:
    explicit Options(const std::string &argument);

    [[nodiscard]] const std::string &verb() const { return verb_; }
    [[nodiscard]] bool has(const std::string &key) const { return values_.contains(key); }
    std::string text(const std::string &key, const std::string &fallback = {});
    std::uint64_t number(const std::string &key, std::uint64_t fallback = 0);
    // The number for a word; "" stands for a key that is not there.
    unsigned choice(const std::string &key, const std::map<std::string, unsigned> &words);

    // A misspelt key would quietly make a test check something else.
    void expect_all_used() const;

  private:
    std::string verb_;
    std::map<std::string, std::string> values_;
    std::set<std::string> used_;
};

} // namespace strait::test
