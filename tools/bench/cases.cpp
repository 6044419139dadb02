// SPDX-License-Identifier: GPL-2.0
#include "bench/cases.hpp"

#include <algorithm>

namespace strait::bench {
namespace {

// Any module that is not a storage driver, such as the adapter's, may matter to every target.
bool matters_to(const TargetKind &kind, const std::string &module) {
    static const std::map<std::string, Fabric> initiators{
        {"ib_srp", Fabric::Srp}, {"ib_iser", Fabric::Iser}, {"nvme_rdma", Fabric::Nvme}};
    if (kind.fabric == Fabric::Existing)
        return true;
    if (const auto initiator = initiators.find(module); initiator != initiators.end())
        return initiator->second == kind.fabric;
    if (module == "strait")
        return kind.is_strait();
    return module == kind.module ||
           std::ranges::count(target_kinds(), module, &TargetKind::module) == 0;
}

void add_parameters(const char *prefix, const Parameters &parameters, Facts &factors) {
    for (const auto &[module, values] : parameters)
        for (const auto &[name, value] : values)
            factors[fmt::format("{}.{}.{}", prefix, module, name)] = value;
}

} // namespace

const std::vector<TargetKind> &target_kinds() {
    static const std::vector<TargetKind> kinds{{"strait-srp", Fabric::Srp, "strait_srp"},
                                               {"strait-iser", Fabric::Iser, "strait_iser"},
                                               {"ib_srpt", Fabric::Srp, "ib_srpt"},
                                               {"ib_isert", Fabric::Iser, "ib_isert"},
                                               {"nvmet-rdma", Fabric::Nvme, "nvmet_rdma"},
                                               {"tgt-iser", Fabric::Iser, ""},
                                               {"local", Fabric::Local, ""}};
    return kinds;
}

const TargetKind &Setup::kind() const {
    static const TargetKind existing{"existing", Fabric::Existing, ""};
    const auto found = std::ranges::find(target_kinds(), target, &TargetKind::name);
    return found != target_kinds().end() ? *found : existing;
}

Setup Setup::essential() const {
    const TargetKind &own = kind();
    const Setup usual;
    Setup kept = *this;
    if (own.fabric != Fabric::Srp && own.fabric != Fabric::Nvme)
        kept.channels = usual.channels;
    if (!own.is_strait()) {
        kept.preset = usual.preset;
        kept.express = usual.express;
    }
    if (!own.logs_in()) {
        kept.port = usual.port;
        kept.sessions = usual.sessions;
    }
    if (own.fabric == Fabric::Existing)
        kept.backstore = usual.backstore;
    if (own.fabric == Fabric::Local) {
        kept.initiators = usual.initiators;
        kept.initiator_parameters.clear();
    }
    for (Parameters *all : {&kept.parameters, &kept.initiator_parameters})
        std::erase_if(*all, [&](const auto &module) { return !matters_to(own, module.first); });
    return kept;
}

Facts case_factors(const Setup &setup, const Load &load) {
    Facts factors{{"target", setup.target},
                  {"pattern", load.pattern},
                  {"block_size", format_size(load.block_size)},
                  {"depth", std::to_string(load.depth)},
                  {"jobs", std::to_string(load.jobs)}};
    if (setup.kind().fabric != Fabric::Existing)
        factors["backstore"] = setup.backstore;
    if (setup.kind().logs_in())
        factors["sessions"] = std::to_string(setup.sessions);
    if (!setup.port.empty())
        factors["port"] = setup.port;
    if (setup.channels != 0)
        factors["channels"] = std::to_string(setup.channels);
    if (setup.initiators != 0)
        factors["initiators"] = std::to_string(setup.initiators);
    if (setup.kind().is_strait()) {
        factors["preset"] = setup.preset;
        factors["express"] = setup.express ? "true" : "false";
    }
    add_parameters("parameter", setup.parameters, factors);
    add_parameters("initiator_parameter", setup.initiator_parameters, factors);
    for (const auto &[option, value] : load.fio)
        factors["fio." + option] = value;
    return factors;
}

std::string case_name(const Setup &setup, const Load &load) {
    std::string name = fmt::format("{} {} {} depth={}", setup.target, load.pattern,
                                   format_size(load.block_size), load.depth);
    Setup plain_setup;
    plain_setup.target = setup.target;
    Facts plain = case_factors(plain_setup, {load.pattern, load.block_size, load.depth});
    for (const auto &[key, value] : case_factors(setup, load))
        if (plain[key] != value)
            name += fmt::format(" {}={}", key, value);
    return name;
}

} // namespace strait::bench
