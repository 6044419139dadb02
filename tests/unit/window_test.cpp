// SPDX-License-Identifier: GPL-2.0
// The send window, on a simulated link: Soft-RoCE never has enough under way to need a larger one.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

extern "C" {
#include "core/rdma/window.h"
}

namespace strait::test {
namespace {

// A sender that always has data, and asks for a completion as often as the target does.
class Link {
  public:
    struct Outcome {
        double utilisation;
        double longest_wait_us; // of an urgent reply, for the wire
    };

    Link(double gigabits, double round_trip_us) : round_trip_us_(round_trip_us) {
        set_rate(gigabits);
        strait_window_init(&window_);
    }

    void set_rate(double gigabits) { request_us_ = kRequest * 8 / gigabits / 1000; }
    void pause(double us) { now_ += us; }
    [[nodiscard]] std::uint32_t window() const { return window_.bytes; }

    Outcome send(int requests) {
        const double start = now_;
        double longest_wait = 0;
        for (int done = 0; done < requests; done++) {
            while (posted_.size() * kRequest < window_.bytes)
                post();
            longest_wait = std::max(longest_wait, wire_free_ - now_);
            const Request request = posted_.front();
            posted_.pop_front();
            now_ = std::max(now_, request.ends);
            strait_window_measure(&window_, request.under_way,
                                  static_cast<std::uint32_t>(now_ - request.began));
        }
        return {requests * request_us_ / (now_ - start), longest_wait};
    }

    Outcome settle() {
        send(1000);
        return send(10000);
    }

  private:
    static constexpr std::uint32_t kRequest = STRAIT_MIN_WINDOW / 4;
    struct Request {
        double began, ends;
        std::uint32_t under_way;
    };

    void post() {
        wire_free_ = std::max(wire_free_, now_) + request_us_;
        posted_.push_back({now_, wire_free_ + round_trip_us_,
                           static_cast<std::uint32_t>(posted_.size() + 1) * kRequest});
    }

    strait_window window_{};
    std::deque<Request> posted_;
    double round_trip_us_, request_us_ = 0, now_ = 0, wire_free_ = 0;
};

TEST(Window, StaysSmallOnAShortLink) {
    for (const double gigabits : {1, 10, 100, 400}) {
        Link link(gigabits, 4);
        EXPECT_GT(link.settle().utilisation, 0.99) << gigabits;
        EXPECT_EQ(link.window(), STRAIT_MIN_WINDOW) << gigabits;
    }
}

TEST(Window, FillsALongLinkAndQueuesLittle) {
    for (const double round_trip_us : {100, 300, 1000}) {
        const auto outcome = Link(100, round_trip_us).settle();
        EXPECT_GT(outcome.utilisation, 0.99) << round_trip_us;
        EXPECT_LT(outcome.longest_wait_us, 2 * round_trip_us) << round_trip_us;
    }
}

TEST(Window, ShrinksWhenTheLinkSlowsDown) {
    Link link(100, 1000);
    link.settle();
    link.set_rate(10);
    const auto outcome = link.settle();
    EXPECT_GT(outcome.utilisation, 0.99);
    EXPECT_LT(outcome.longest_wait_us, 2000);
}

TEST(Window, RecoversFromAPollerThatWasKeptWaiting) {
    Link link(100, 1000);
    link.settle();
    link.pause(1e6);
    EXPECT_GT(link.settle().utilisation, 0.99);
}

TEST(Window, KeepsItsSizeWhileThereIsLittleToSend) {
    strait_window window{};
    strait_window_init(&window);
    strait_window_measure(&window, 4 * STRAIT_MIN_WINDOW, 1000);
    strait_window_measure(&window, STRAIT_MIN_WINDOW / 4, 1000);
    EXPECT_EQ(window.bytes, 8 * STRAIT_MIN_WINDOW);
}

TEST(Window, StaysWithinItsLimits) {
    Link link(400, 100000);
    link.settle();
    EXPECT_EQ(link.window(), STRAIT_MAX_WINDOW);

    strait_window window{};
    strait_window_init(&window);
    for (const std::uint32_t time : {~0U, 0U, ~0U})
        strait_window_measure(&window, STRAIT_MAX_WINDOW, time);
    EXPECT_EQ(window.bytes, STRAIT_MIN_WINDOW);
}

} // namespace
} // namespace strait::test
