// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/row_layout.hpp"

#include <algorithm>

#include "bench/analysis/fields.hpp"

namespace strait::bench {
namespace {

constexpr const char *kDecimalDigits = "0123456789";

bool names_a_disk(const std::string &field) {
    return fits_any(field, "/dev/* [sv]d[a-z] sd[a-z][a-z] nvme[0-9]*n[0-9]* dm-[0-9]*");
}

std::size_t digits_at(const std::string &text, std::size_t start) {
    return start >= text.size()
               ? 0
               : std::min(text.find_first_not_of(kDecimalDigits, start), text.size()) - start;
}

// A note may follow the last. A mark before three digits may be one between thousands.
double number_in(const std::string &field, bool last) {
    const std::size_t whole = digits_at(field, 0);
    const std::size_t more = digits_at(field, whole + 1);
    const char mark = whole < field.size() ? field[whole] : '\0';
    if (const auto number = parse_decimal(field, mark == ',' ? mark : '.');
        number && field.find('e') != std::string::npos)
        return *number;
    const bool has_fraction = more != 0 && (mark == '.' || mark == ',');
    const bool may_be_grouped =
        more == 3 && whole <= 3 && !field.starts_with('0') && field.substr(whole + 4, 1) != "%";
    const std::size_t end = has_fraction ? whole + 1 + more : whole;
    const bool goes_on = digits_at(field, end + 1) != 0 && field[end] != ' ';

    const auto number = parse_decimal(field.substr(0, end), has_fraction ? mark : '.');
    if (!number || may_be_grouped || goes_on || (!last && end < field.size()))
        throw Error("'{}' is no plain number; write it without a unit or marks between thousands",
                    printable(field.substr(0, 40)));
    return *number;
}

} // namespace

RowLayout::RowLayout() : RowLayout(split(kUsualColumns, ';')) {
    guessed_ = true;
}

RowLayout::RowLayout(const Words &header) : header_(join(header, ";")) {
    for (const std::string &name : header) {
        const Column column = column_named(name);
        columns_.push_back(has(column.role) ? Column() : column);
    }
}

RowLayout::Column RowLayout::column_named(const std::string &name) {
    static const std::vector<std::pair<const char *, Column>> names{
        {"kernel* label version", {Role::Label}},
        {"disk dev device drive", {Role::Disk}},
        {"path adapter port hca name job jobname", {Role::Path}},
        {"kiops *iopsk", {Role::Iops, 1000}},
        {"iops readiops writeiops ios", {Role::Iops}},
        {"*gibs", {Role::Bandwidth, 1 << 20}},
        {"*gbs", {Role::Bandwidth, 1e9 / 1024}},
        {"*mibs", {Role::Bandwidth, 1024}},
        {"*mbs", {Role::Bandwidth, 1e6 / 1024}},
        // fio has always meant KiB by its KB.
        {"*kibs *kbs bw bandwidth", {Role::Bandwidth}},
        {"milliseconds ms msec time runtime timems runtimems", {Role::Time}},
        {"seconds s sec times runtimes", {Role::Time, 1000}}};
    std::string letters = lower(name);
    std::erase_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; });
    for (const auto &[patterns, column] : names)
        if (fits_any(letters, patterns))
            return column;
    return {};
}

bool RowLayout::has(Role role) const {
    return std::ranges::count(columns_, role, &Column::role) != 0;
}

std::optional<RowLayout> RowLayout::from_header(const Words &fields) {
    constexpr std::size_t kMostColumns = 100;
    if (fields.size() > kMostColumns ||
        std::ranges::any_of(fields, [](const std::string &name) { return digits_at(name, 0) > 2; }))
        return std::nullopt;
    RowLayout layout(fields);
    const auto unknown = std::ranges::count(layout.columns_, Role::Other, &Column::role);
    if (std::ssize(fields) - unknown < 2 ||
        (!layout.has(Role::Iops) && !layout.has(Role::Bandwidth)))
        return std::nullopt;
    if (!layout.has(Role::Iops) || (!layout.has(Role::Path) && !layout.has(Role::Disk)))
        throw Error("a header needs a column 'IOPS', and one 'path' or 'disk'");
    return layout;
}

Run RowLayout::read(const Words &fields, std::string &label) const {
    Run run;
    for (std::size_t i = 0; i < columns_.size(); i++) {
        const auto [role, unit] = columns_[i];
        if (role == Role::Other)
            continue;
        if (i >= fields.size())
            throw Error("a row needs {}", printable(header_));
        const auto number = [&, scale = unit] {
            return scale * number_in(fields[i], i + 1 == columns_.size());
        };
        if (role == Role::Label)
            label = fields[i];
        else if (role == Role::Disk)
            run.disk = fields[i];
        else if (role == Role::Path)
            run.name = fields[i];
        else if (role == Role::Bandwidth)
            run.kib_per_second = number();
        else
            (role == Role::Iops ? run.iops : run.milliseconds) = number();
    }
    if (!has(Role::Path))
        run.name = run.disk;
    // A disk's letter changes from boot to boot, so it must not pass for the path.
    if (guessed_ && names_a_disk(run.name) && !names_a_disk(run.disk))
        std::swap(run.name, run.disk);
    if (run.name.empty())
        throw Error("a row needs {}", printable(header_));
    run.factors["path"] = run.name;
    return run;
}

} // namespace strait::bench
