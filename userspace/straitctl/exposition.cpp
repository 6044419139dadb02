// SPDX-License-Identifier: GPL-2.0
#include "straitctl/exposition.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace strait {

// Without control characters, JSON's escapes are those of this format too.
Labels Labels::with(const char *name, const std::string &value) const {
    if (value.empty())
        return *this;
    const std::string quoted = format_json(printable(value));
    const char *comma = text_.empty() ? "" : ",";
    Labels more;
    more.text_ = text_ + comma + name + "=" + quoted;
    more.json_ = json_ + comma + '"' + name + "\":" + quoted;
    return more;
}

void Exposition::Family::add(const Labels &labels, std::uint64_t value, const char *suffix) {
    samples_.push_back({suffix, labels, std::to_string(value)});
}

void Exposition::Family::add_seconds(const Labels &labels, double value, const char *suffix) {
    samples_.push_back({suffix, labels, fmt::format("{}", value)});
}

Exposition::Family &Exposition::gauge(const std::string &name, const char *help) {
    return families_.emplace_back("strait_" + name, "gauge", help);
}

Exposition::Family &Exposition::counter(const std::string &name, const char *help) {
    return families_.emplace_back("strait_" + name + "_total", "counter", help);
}

Exposition::Family &Exposition::histogram(const std::string &name, const char *help) {
    return families_.emplace_back("strait_" + name, "histogram", help);
}

std::string Exposition::text() const {
    std::string text;
    for (const Family &family : families_) {
        if (!family.samples_.empty())
            text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family.name_, family.help_,
                                family.type_);
        for (const Family::Sample &sample : family.samples_) {
            text.append(family.name_).append(sample.suffix);
            if (!sample.labels.text().empty())
                text.append("{").append(sample.labels.text()).append("}");
            text.append(" ").append(sample.value).append("\n");
        }
    }
    return text;
}

Json Exposition::json() const {
    Json samples = Json::array();
    for (const Family &family : families_)
        for (const Family::Sample &sample : family.samples_)
            samples.push_back({{"name", family.name_ + sample.suffix},
                               {"labels", Json::parse("{" + sample.labels.json() + "}")},
                               {"value", Json::parse(sample.value)}});
    return samples;
}

} // namespace strait
