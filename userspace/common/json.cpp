// SPDX-License-Identifier: GPL-2.0
#include "common/json.hpp"

#include <nlohmann/json.hpp>

#include "common/error.hpp"
#include "common/text.hpp"

namespace strait {
namespace {

// Copying a value recurses.
bool is_too_deep(std::string_view text) {
    constexpr int kDeepest = 64;
    int depth = 0;
    bool quoted = false;
    for (std::size_t i = 0; i < text.size() && depth <= kDeepest; i++) {
        if (text[i] == '"')
            quoted = !quoted;
        else if (quoted)
            i += text[i] == '\\' ? 1U : 0U;
        else if (text[i] == '[' || text[i] == '{')
            depth++;
        else if (text[i] == ']' || text[i] == '}')
            depth--;
    }
    return depth > kDeepest;
}

} // namespace

std::string format_json(const Json &value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json parse_json(std::string_view text, const std::string &file) try {
    return is_too_deep(text) ? Json() : Json::parse(text);
} catch (const Json::exception &error) {
    throw Error("{} is not JSON in UTF-8: {}", file,
                between(error.what(), "] ", "; last read").value_or(""));
}

Json parse_json_file(std::string_view text, const std::string &file, std::string_view format,
                     int version) {
    Json object = parse_json(text, file);
    if (!object.is_object() || object["format"] != std::string(format))
        throw Error("{} is no file of {}", file, format);
    if (object["version"] != version)
        throw Error("{} has the format version {}, and this release reads {}", file,
                    format_json(object["version"]).substr(0, 20), version);
    return object;
}

} // namespace strait
