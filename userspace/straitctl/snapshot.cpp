// SPDX-License-Identifier: GPL-2.0
#include "straitctl/snapshot.hpp"

#include <algorithm>

namespace strait {
namespace {

// The other folders are objects of their own, or count things, or act when they are written.
Words folders_of_settings(const Object &object) {
    if (object.kind == Object::Kind::Disk)
        return {"attrib/", "wwn/", "alua/default_tg_pt_gp/", ""};
    if (object.kind == Object::Kind::Target || object.kind == Object::Kind::Enabling)
        return {"attrib/", "auth/", "param/", "../param/", ""};
    if (object.kind == Object::Kind::Acl)
        return {"attrib/", "auth/", ""};
    return object.kind == Object::Kind::Tuning ? Words() : Words{""};
}

bool is_setting(const fs::path &file) {
    std::error_code ignored;
    const fs::file_status status = fs::symlink_status(file, ignored);
    return fs::is_regular_file(status) && (status.permissions() & kPrivate) == kPrivate;
}

} // namespace

FileValues take_snapshot(const Object &object) {
    Words files;
    std::ranges::transform(*object.schema, std::back_inserter(files), &Spec::file);
    for (const std::string &folder : folders_of_settings(object))
        for (const std::string &name : list_names(object.folder / folder))
            if (std::ranges::count(files, folder + name) == 0 &&
                is_setting(object.folder / (folder + name)))
                files.push_back(folder + name);
    // This cannot be written, but shows what a disk was made with.
    if (object.kind == Object::Kind::Disk)
        files.emplace_back("info");

    FileValues values;
    for (const std::string &file : files)
        if (const auto value = read_as_written(object.folder / file))
            values.emplace_back(file, *value);
    return values;
}

void restore_snapshot(const fs::path &folder, const FileValues &values) {
    std::map<std::string, std::string> refusals;
    bool written = false;
    for (const auto &[file, value] : values) {
        if (read_as_written(folder / file) == value)
            continue;
        written = true;
        try {
            write_value(folder / file, value);
        } catch (const Error &error) {
            refusals[file] = error.what();
        }
    }

    // One setting can change another.
    Words trouble;
    for (const auto &[file, value] : values)
        if (written && read_as_written(folder / file) != value)
            trouble.push_back(refusals.contains(file) ? refusals.at(file)
                                                      : (folder / file).string() + " has changed");
    if (!trouble.empty())
        throw Error("{}", join(trouble, "; "));
}

} // namespace strait
