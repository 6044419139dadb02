// SPDX-License-Identifier: GPL-2.0
#include <gtest/gtest.h>

#include <cmath>

#include "common/statistics.hpp"

namespace strait {
namespace {

double students_t(double risk, double degrees) {
    return Difference{0, 1, degrees}.margin(risk);
}

TEST(Statistics, HasTheValuesOfStudentsT) {
    EXPECT_NEAR(students_t(0.025, 1), 12.7062, 1e-4);
    EXPECT_NEAR(students_t(0.025, 2), 4.3027, 1e-4);
    EXPECT_NEAR(students_t(0.05, 5), 2.0150, 1e-4);
    EXPECT_NEAR(students_t(0.001, 10), 4.1437, 1e-4);
    EXPECT_NEAR(students_t(0.975, 30), -2.0423, 1e-4);
    EXPECT_NEAR(students_t(0.025, INFINITY), 1.9600, 1e-4);
    // Welch's test has fractions of a degree.
    EXPECT_NEAR(students_t(0.025, 2.5), 3.5747, 1e-4);
}

TEST(Statistics, DoesNotThrowWhereThereIsNoValue) {
    EXPECT_TRUE(std::isnan(students_t(0.025, 0)));
    EXPECT_TRUE(std::isnan(students_t(0.025, NAN)));
    EXPECT_TRUE(std::isnan(students_t(NAN, 5)));
    EXPECT_EQ(students_t(0, 5), INFINITY);
    EXPECT_EQ(students_t(1, 5), -INFINITY);
}

} // namespace
} // namespace strait
