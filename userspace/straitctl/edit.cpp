// SPDX-License-Identifier: GPL-2.0
#include "straitctl/edit.hpp"

namespace strait {
namespace {

// The new file and the previous one, so that a full disk shows before the target is touched.
class StagedEdit {
  public:
    StagedEdit(const fs::path &file, const std::string &text, const Config &config)
        : staged_(file, text, permissions_for(file, config)) {
        if (const std::string old = present(file) ? read_file(file) : text; old != text)
            previous_.emplace(previous_of(file), old, kPrivate);
    }

    void commit() {
        if (previous_)
            previous_->commit();
        staged_.commit();
    }

  private:
    static fs::perms permissions_for(const fs::path &file, const Config &config) {
        const fs::perms permissions = present(file) ? fs::status(file).permissions() : kPrivate;
        return config.has_secrets() ? permissions & ~fs::perms::others_all : permissions;
    }

    StagedFile staged_;
    std::optional<StagedFile> previous_;
};

} // namespace

Edit::Edit(const Context &where, const Guards &guards)
    : context(&where), lock(guards.dry_run ? Descriptor(-1) : lock_target(where.machine)),
      text(present(where.file) ? read_file(where.file)
                               : fmt::format("version = {}\n", kConfigVersion)),
      before(parse_config(text, where.file)) {
    if (!text.ends_with('\n'))
        text += '\n';
    request.file = where.file;
    request.scope = Request::Scope::Present;
    request.dry_run = guards.dry_run;
    request.force = guards.force;
    request.previous = before;
}

Config Edit::after() const try {
    return parse_config(text, context->file);
} catch (const Error &error) {
    // Its line would be one of a text that nobody can see.
    throw Error("this change does not fit into {} as that is written, so make it by hand ({})",
                context->file,
                between(std::string(error.what()).substr(context->file.size()), ": ", "\n")
                    .value_or(error.what()));
}

Applied Edit::carry_out() const {
    const Config config = after();
    if (request.dry_run)
        return apply_config(context->machine, config, request);

    StagedEdit staged(context->file, text, config);
    Applied applied = apply_config(context->machine, config, request);
    if (applied.refused)
        return applied;
    staged.commit();
    if (!config.heads.empty() && !applied.changes.empty())
        applied.notes.push_back(
            fmt::format("copy {} to the other heads, and apply it there", context->file));
    return applied;
}

void Edit::save() const {
    if (const Config config = after();
        format_config(config, Secrets::Shown) != format_config(before, Secrets::Shown))
        StagedEdit(context->file, text, config).commit();
}

Hosts known_hosts(const Context &context) try {
    return parse_config(read_file(context.file), context.file).hosts;
} catch (const Error &) {
    return {};
}

} // namespace strait
