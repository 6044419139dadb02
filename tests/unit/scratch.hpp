// SPDX-License-Identifier: GPL-2.0
// What the tools' tests share: a folder of their own, and a look at errors.
#pragma once

#include <gtest/gtest.h>

#include "common/files.hpp"

namespace strait {

class WithFolder : public testing::Test {
  protected:
    void SetUp() override {
        std::string pattern = testing::TempDir() + "strait-XXXXXX";
        ASSERT_NE(mkdtemp(pattern.data()), nullptr);
        folder = pattern;
    }

    void TearDown() override {
        fs::current_path(started_in_);
        fs::remove_all(folder);
    }

    void put(const std::string &file, const std::string &value) const {
        StagedFile(folder / file, value + "\n", kPrivate).commit();
    }

    fs::path folder;

  private:
    // A test may change to its folder.
    fs::path started_in_ = fs::current_path();
};

// One of tests/samples.
inline std::string read_sample(const std::string &name) {
    return read_file(fs::path(__FILE__).parent_path() / "../samples" / name);
}

inline testing::AssertionResult has(const std::string &text, const std::string &part) {
    if (text.find(part) != std::string::npos)
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << "'" << part << "' is not in: " << text;
}

// On standard output. What it remarks is dropped.
inline std::string printed_by(const std::function<void()> &action) {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    std::exception_ptr failure;
    try {
        action();
    } catch (const std::exception &) {
        failure = std::current_exception();
    }
    testing::internal::GetCapturedStderr();
    std::string text = testing::internal::GetCapturedStdout();
    if (failure)
        std::rethrow_exception(failure);
    return text;
}

inline std::string error_of(const std::function<void()> &action) {
    try {
        action();
    } catch (const Error &error) {
        return error.what();
    }
    return "no error";
}

} // namespace strait
