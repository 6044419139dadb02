#include "straitctl/edit.hpp"

namespace strait {

Edit::Edit(const Context &where, const ExportOptions &options)
    : context(&where), lock(options.dry_run ? Descriptor(-1) : lock_target(where.machine)),
      text(present(where.file) ? read_file(where.file)
                               : fmt::format("version = {}\n", kConfigVersion)),
      before(parse_config(text, where.file)) {
    if (!text.ends_with('\n'))
        text += '\n';
    request.file = where.file;
    request.scope = Request::Scope::Present;
    request.dry_run = options.dry_run;
    request.force = options.force;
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

    const bool exists = present(context->file);
    fs::perms permissions = exists ? fs::status(context->file).permissions() : kPrivate;
    if (config.has_secrets())
        permissions &= ~fs::perms::others_all;
    StagedFile staged(context->file, text, permissions);
    // Staged too, so that a full disk shows before the target is touched.
    std::optional<StagedFile> previous;
    if (const std::string old = exists ? read_file(context->file) : text; old != text)
        previous.emplace(previous_of(context->file), old, kPrivate);

    Applied applied = apply_config(context->machine, config, request);
    if (applied.refused)
        return applied;
    if (previous)
        previous->commit();
    staged.commit();
    return applied;
}

} // namespace strait
