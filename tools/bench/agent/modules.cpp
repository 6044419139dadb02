// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/modules.hpp"

#include <elf.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

namespace strait::bench {
namespace {

// "" if the file of ELF notes has none.
std::string build_id_in(const fs::path &file) try {
    const std::string notes = read_file(file);
    const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
    Elf32_Nhdr note{};
    for (std::size_t at = 0; at + sizeof note <= notes.size();) {
        std::memcpy(&note, &notes[at], sizeof note);
        const std::size_t name = at + sizeof note;
        const std::size_t content = name + padded(note.n_namesz);
        at = content + padded(note.n_descsz);
        if (at <= notes.size() && note.n_type == NT_GNU_BUILD_ID &&
            notes.compare(name, 3, "GNU") == 0) {
            const auto *first = reinterpret_cast<const std::uint8_t *>(&notes[content]);
            return fmt::format("{:02x}", fmt::join(first, first + note.n_descsz, ""));
        }
    }
    return "";
} catch (const SystemError &) {
    return "";
}

} // namespace

Facts parameters_of(const std::string &module) {
    const fs::path folder = kMachine.modules() / module / "parameters";
    Facts values;
    for (const std::string &name : list_names(folder))
        if (const auto value = read_value(folder / name))
            values[name] = *value;
    return values;
}

bool is_writable_parameter(const fs::path &file) {
    return (fs::status(file).permissions() & fs::perms::owner_write) != fs::perms::none;
}

std::string module_arguments(const Facts &parameters) {
    Words words;
    for (const auto &[name, value] : parameters)
        words.push_back(fmt::format("{}=\"{}\"", name, value));
    return join(words, " ");
}

// Only those that differ, since a module may not take back what it shows: older ib_srpt crashes on
// any srpt_service_guid, and Strait's preset can read "custom".
void restore_parameters(const std::string &module, const Facts &wanted) {
    const fs::path folder = kMachine.modules() / module / "parameters";
    const auto differing = [&](bool writable) {
        Facts found;
        for (const auto &[name, value] : parameters_of(module))
            if (wanted.contains(name) && wanted.at(name) != value && name != "preset" &&
                is_writable_parameter(folder / name) == writable)
                found[name] = wanted.at(name);
        return found;
    };
    if (const Facts fixed = differing(false); !fixed.empty()) {
        if (!kMachine.unload_module(module))
            throw Error("the module {} is in use, and cannot get {} back", module,
                        module_arguments(fixed));
        kMachine.load_module(module, module_arguments(fixed));
    }
    for (const auto &[name, value] : differing(true))
        write_value(folder / name, value);
}

Facts build_ids(const Machine &machine) {
    Facts ids{{"vmlinux", build_id_in(machine.root / "sys/kernel/notes")}};
    for (const std::string &module : list_names(machine.modules()))
        ids[module] = build_id_in(machine.modules() / module / "notes/.note.gnu.build-id");
    std::erase_if(ids, [](const auto &entry) { return entry.second.empty(); });
    return ids;
}

} // namespace strait::bench
