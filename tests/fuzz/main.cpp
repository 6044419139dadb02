// SPDX-License-Identifier: GPL-2.0
// libFuzzer's entry points. STRAIT_FUZZ names the target.
#include <cstdint>

#include "common/error.hpp"
#include "fuzz/targets.hpp"

namespace {

strait::test::FuzzTarget chosen_target() {
    const char *name = std::getenv("STRAIT_FUZZ"); // NOLINT(concurrency-mt-unsafe)
    return strait::test::fuzz_targets().at(name != nullptr ? name : "");
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    static const auto target = chosen_target();
    try {
        target({reinterpret_cast<const char *>(data), size});
    } catch (const strait::Error &error) {
        strait::test::require(*error.what() != '\0');
    }
    return 0;
}
