// SPDX-License-Identifier: GPL-2.0
// What strait-bench says to its agents: a line of JSON for each request, and one for its reply.
//
//   {"id": 7, "op": "serve", ...}    {"id": 7, "result": ...} or {"id": 7, "error": "..."}
//
// The agent speaks first, with kGreeting and its release, which must be ours. A request that
// arrives while another is running a program cancels that one.
#pragma once

#include <nlohmann/json.hpp>

#include "bench/export.hpp"

namespace strait::bench {

constexpr std::string_view kGreeting = "strait-bench agent ";

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, target, port, backstore, sessions, channels, preset,
                                   express, initiators, parameters, initiator_parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Backstore, name, kind, path, size, writable, serial, device)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Export, setup, backstore, token, address, first_port,
                                   initiator_guids, service_guid, commands)

// Before 3.12, those macros serve only the library's plain type.
inline Json encode(const Export &shared) {
    return Json::parse(nlohmann::json(shared).dump());
}

inline Export decode_export(const Json &json) {
    return nlohmann::json::parse(json.dump()).get<Export>();
}

} // namespace strait::bench
