// SPDX-License-Identifier: GPL-2.0
// What the fields of a posted row mean.
#pragma once

#include "bench/results.hpp"

namespace strait::bench {

constexpr const char *kUsualColumns = "disk;path;KiB/s;IOPS;milliseconds";

class RowLayout {
  public:
    // The usual columns, where the disk and the path may have changed places.
    RowLayout();
    // Nothing unless the fields are the names of columns.
    static std::optional<RowLayout> from_header(const Words &fields);

    [[nodiscard]] std::size_t size() const { return columns_.size(); }
    // `label` gets the row's own, if there is such a column.
    [[nodiscard]] Run read(const Words &fields, std::string &label) const;

  private:
    enum class Role : std::uint8_t { Other, Label, Disk, Path, Bandwidth, Iops, Time };
    struct Column {
        Role role = Role::Other;
        double unit = 1; // in KiB/s, IOPS or milliseconds
    };

    explicit RowLayout(const Words &header);
    static Column column_named(const std::string &name);
    [[nodiscard]] bool has(Role role) const;

    std::vector<Column> columns_;
    std::string header_;
    bool guessed_ = false;
};

} // namespace strait::bench
