// SPDX-License-Identifier: GPL-2.0
// Metrics in Prometheus's text format.
#pragma once

#include <deque>

#include "common/json.hpp"
#include "common/text.hpp"

namespace strait {

class Labels {
  public:
    // To Prometheus, an empty value is the same as none.
    [[nodiscard]] Labels with(const char *name, const std::string &value) const;

    [[nodiscard]] const std::string &text() const { return text_; }
    [[nodiscard]] const std::string &json() const { return json_; }

  private:
    // The pairs, without braces.
    std::string text_;
    std::string json_;
};

class Exposition {
  public:
    class Family {
      public:
        Family(std::string name, const char *type, const char *help)
            : name_(std::move(name)), type_(type), help_(help) {}

        // `suffix` is that of a histogram's parts.
        void add(const Labels &labels, std::uint64_t value, const char *suffix = "");
        void add_seconds(const Labels &labels, double value, const char *suffix = "");

      private:
        friend Exposition;

        struct Sample {
            const char *suffix;
            Labels labels;
            std::string value;
        };

        std::string name_;
        const char *type_;
        const char *help_;
        std::vector<Sample> samples_;
    };

    // Each name gets "strait_" before it.
    Family &gauge(const std::string &name, const char *help);
    Family &counter(const std::string &name, const char *help);
    Family &histogram(const std::string &name, const char *help);

    // Both leave out a family that has no samples.
    [[nodiscard]] std::string text() const;
    [[nodiscard]] Json json() const;

  private:
    std::deque<Family> families_;
};

} // namespace strait
