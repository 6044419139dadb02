// SPDX-License-Identifier: GPL-2.0
#include "straitctl/edit.hpp"

#include "straitctl/binding.hpp"

namespace strait {

Edit::Edit(const Context &where, bool only_plan)
    : context(&where), dry_run(only_plan),
      lock(dry_run ? Descriptor(-1) : lock_target(where.machine)),
      text(present(where.file) ? read_file(where.file)
                               : fmt::format("version = {}\n", kConfigVersion)),
      before(parse_config(text, where.file)) {
    if (!text.ends_with('\n'))
        text += '\n';
}

Config Edit::after() const try {
    return parse_config(text, context->file);
} catch (const Error &error) {
    throw Error("this change does not fit into the file as it is written, so make it by hand ({})",
                error.what());
}

Applied Edit::carry_out() const {
    const Config config = after();
    if (dry_run)
        return apply_config(context->machine, config, IfAbsent::Defer, true);

    fs::perms permissions =
        present(context->file) ? fs::status(context->file).permissions() : kPrivate;
    if (config.has_secrets())
        permissions &= ~fs::perms::others_all;
    StagedFile staged(context->file, text, permissions);
    Applied applied = apply_config(context->machine, config, IfAbsent::Defer, false);
    staged.commit();
    return applied;
}

bool is_same_storage(const fs::path &a, const fs::path &b) {
    std::error_code ignored;
    return a == b || fs::equivalent(a, b, ignored) ||
           (device_number(a) && device_number(a) == device_number(b));
}

std::optional<std::string> disk_at(const Config &config, const std::string &path) {
    for (const auto &[name, disk] : config.disks)
        if (!disk.path.empty() && is_same_storage(disk.path, path))
            return name;
    return std::nullopt;
}

} // namespace strait
