// SPDX-License-Identifier: GPL-2.0
// The parts of the importer of SCST's scst.conf.
#pragma once

#include <memory>

#include "straitctl/import_draft.hpp"

namespace strait {

// An ALUA group by the key of each of its targets. It is "" where a target's path must go.
using ScstPaths = std::map<std::string, std::string>;

struct ScstDevice {
    bool dummy = false; // it holds a LUN's place, and is no disk
    bool read_only = false;
    bool explicit_alua = false;
    bool ambiguous = false; // in its paths' states
    std::shared_ptr<const ScstPaths> paths;

    // Nothing if it must not be exported there.
    [[nodiscard]] std::optional<std::string> group_at(const Target &target) const;
};
using ScstDevices = std::map<std::string, ScstDevice>;

// scst_syntax.cpp
void read_scst_syntax(std::string_view text, const std::string &file, Outline &outline,
                      ImportDraft &draft);
// scst_devices.cpp
ScstDevices convert_scst_devices(Stanza &root, ImportDraft &draft);
// scst_alua.cpp. The second is for when the targets are there.
void convert_scst_alua(Stanza &root, ScstDevices &devices, ImportDraft &draft);
void convert_scst_ports(Stanza &root, ImportDraft &draft);
void set_scst_port_id(Target &target, Stanza *source, ImportDraft &draft);
// scst_access.cpp
void convert_scst_access(Target &target, Stanza &block, const ScstDevices &devices,
                         ImportDraft &draft);
// Whether that could match, by SCST's "*", "?" and "!". In doubt it could.
bool scst_may_match(std::string_view pattern, std::string_view name);

} // namespace strait
