// SPDX-License-Identifier: GPL-2.0
// The disk that `export` is given: one that the file has, or a new one with its identity.
#pragma once

#include "straitctl/edit.hpp"
#include "straitctl/history.hpp"

namespace strait {

class ExportedDisk {
  public:
    // Adds a new one to the text. With --size, it makes a file that is missing.
    ExportedDisk(Edit &edit, const ExportOptions &options, const Config &running,
                 const History &history);
    ExportedDisk(const ExportedDisk &) = delete;
    ExportedDisk &operator=(const ExportedDisk &) = delete;
    ~ExportedDisk() = default;

    // Without this, the file that it has made is removed again.
    void keep() { made_.path.clear(); }

    [[nodiscard]] const std::string &name() const { return name_; }
    [[nodiscard]] const Disk &disk() const { return disk_; }

  private:
    struct MadeFile {
        MadeFile() = default;
        MadeFile(const MadeFile &) = delete;
        MadeFile &operator=(const MadeFile &) = delete;
        ~MadeFile();

        fs::path path;
    };

    void take_known(const std::string &name);
    void choose_name();
    void choose_storage();
    void make_file();
    void choose_path();
    void choose_identity();
    [[nodiscard]] bool is_in_use(const std::string &serial) const;

    const Machine *machine_;
    const ExportOptions *options_;
    const Config *file_;
    const Config *running_;
    const History *history_;
    std::string name_;
    Disk disk_;
    MadeFile made_;
};

} // namespace strait
