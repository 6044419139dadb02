// SPDX-License-Identifier: GPL-2.0
// libFuzzer's entry points. STRAIT_FUZZ names the target.
#include <cstdint>
#include <map>

#include "common/error.hpp"
#include "fuzz/targets.hpp"

namespace {

using Target = void (*)(std::string_view);

Target chosen_target() {
    using namespace strait::test;
    const std::map<std::string_view, Target> targets{
        {"srp", fuzz_srp},   {"iser", fuzz_iser},       {"config", fuzz_config},
        {"plan", fuzz_plan}, {"results", fuzz_results}, {"saveconfig", fuzz_saveconfig},
        {"link", fuzz_link}, {"notes", fuzz_notes}};
    const char *name = std::getenv("STRAIT_FUZZ"); // NOLINT(concurrency-mt-unsafe)
    return targets.at(name != nullptr ? name : "");
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    static const Target target = chosen_target();
    try {
        target({reinterpret_cast<const char *>(data), size});
    } catch (const strait::Error &error) {
        strait::test::require(*error.what() != '\0');
    }
    return 0;
}
