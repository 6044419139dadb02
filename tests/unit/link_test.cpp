// SPDX-License-Identifier: GPL-2.0
// strait-link's parts that need no adapter.
#include <nlohmann/json.hpp>

#include <random>

#include "link/baseline.hpp"
#include "unit/scratch.hpp"

namespace strait::link {
namespace {

TEST(Histogram, KeepsQuantilesWithinItsPrecision) {
    for (const std::uint64_t unit : {1U, 777U, 1000003U}) {
        Histogram odd;
        Histogram all;
        for (std::uint64_t i = 1; i <= 1000; i++)
            (i % 2 != 0 ? odd : all).add(i * unit);
        all.add(odd);
        const auto scale = static_cast<double>(unit);
        EXPECT_EQ(all.minimum(), scale);
        EXPECT_EQ(all.maximum(), 1000 * scale);
        EXPECT_EQ(all.mean(), 500.5 * scale);
        for (const double share : {0.1, 0.5, 0.99, 0.999})
            EXPECT_NEAR(all.quantile(share) / scale, 1000 * share, 2 * share);
    }
}

TEST(Histogram, HasNoPercentileOfTooFewTimes) {
    Histogram times;
    for (std::uint64_t count = 1; count <= 5000; count++) {
        times.add(count);
        ASSERT_EQ(times.percentile(0.5).has_value(), count >= 10);
        ASSERT_EQ(times.percentile(0.99).has_value(), count >= 500);
        ASSERT_EQ(times.percentile(0.999).has_value(), count >= 5000);
    }
}

TEST(Protocol, TakesOnlyWholeAndSaneRequests) {
    const Packet packet = encode(Request{Operation::Send, 65, 8, 3});
    EXPECT_EQ(decode_request(packet).value().bytes(), 3 * 128U);
    EXPECT_FALSE(decode_request(std::span(packet).first(packet.size() - 1)));
    EXPECT_FALSE(decode_reply(packet));
    for (const Request &request : std::vector<Request>{{Operation::Read, 0, 1, 1},
                                                       {Operation::Read, UINT32_MAX, 1, 1},
                                                       {Operation::Read, 1, 1, 0},
                                                       {Operation::Read, 1, 1, 2},
                                                       {Operation::Read, 1, UINT32_MAX, 1}})
        EXPECT_FALSE(decode_request(encode(request)));
    EXPECT_EQ(decode_reply(encode(Reply{Refusal::None, 1, UINT64_MAX - 1})).value().value,
              UINT64_MAX - 1);
}

TEST(Sweeps, AreListsAndRangesThatDouble) {
    Words names;
    for (const Case &item : list_cases({"WRITE", "1K-3k,2048", "4", "2"}, {}))
        names.push_back(item.name());
    EXPECT_EQ(join(names), "write 1k depth=4 queue-pairs=2, write 2k depth=4 queue-pairs=2, "
                           "write 3k depth=4 queue-pairs=2");
    for (const char *bad : {"0", "8,,9", "8-4", "-1", "2g", "1.5k"})
        EXPECT_TRUE(has(error_of([&] { list_cases({"", bad, "", ""}, {}); }), "--size takes"));
    EXPECT_TRUE(has(error_of([] { list_cases({"", "1-1g", "1-2k", "1-8"}, {}); }), "at most 1000"));
}

// A case at depth 1 and a deeper one.
Report noisy_run(std::mt19937 &random, double speed, double noise) {
    std::lognormal_distribution<double> luck(0, noise);
    Report report;
    for (const unsigned depth : {1U, 32U}) {
        Result &result = report.results.emplace_back(Result{{Operation::Read, 4096, depth, 1}});
        for (int round = 0; round < 7; round++)
            result.rounds.push_back({1000 * speed * luck(random), 2 / speed * luck(random)});
    }
    return report;
}

TEST(Baselines, TellALossFromNoise) {
    std::mt19937 random(1);
    const auto losses = [&](double speed, double noise) {
        long count = 0;
        for (int trial = 0; trial < 200; trial++) {
            const Report before = noisy_run(random, 1, noise);
            count +=
                std::ranges::count(compare(before, noisy_run(random, speed, noise), {0.1, 0.5}),
                                   Verdict::Loss, &Finding::verdict);
        }
        return count;
    };
    EXPECT_LE(losses(1, 0.3), 4);
    EXPECT_EQ(losses(0.95, 0.01), 0);
    EXPECT_EQ(losses(2, 0.01), 0);
    EXPECT_EQ(losses(0.8, 0.03), 400);
}

TEST(Baselines, NoticeALongerTail) {
    std::mt19937 random(1);
    Report before = noisy_run(random, 1, 0.01);
    Report now = noisy_run(random, 1, 0.01);
    EXPECT_TRUE(has(format_findings(compare(before, now, {0.1, 0.5})), "No tail was compared"));
    for (std::size_t i = 0; i < 7; i++) {
        before.results[0].rounds[i].p99_us = 10;
        now.results[0].rounds[i].p99_us = 30;
    }
    EXPECT_TRUE(has(format_findings(compare(before, now, {0.1, 0.5})), "slower in 1 of 3 figures"));
}

TEST(Baselines, DoNotTakeNoiseForNoLoss) {
    std::mt19937 random(1);
    for (const double speed : {1 / 1.7, 1.0}) {
        const Report before = noisy_run(random, 1, 0.8);
        const std::string said =
            format_findings(compare(before, noisy_run(random, speed, 0.8), {0.1, 0.5}));
        EXPECT_TRUE(has(said, "Cannot tell"));
        EXPECT_FALSE(has(said, "No loss"));
    }
}

TEST(Baselines, OfTheFirstReleaseOpenWhole) {
    const Report old = parse_baseline(read_sample("74c830d/link.json"), "f");
    EXPECT_EQ(old.results.at(1).item.name(), "write 4k depth=4");
    EXPECT_EQ(old.results.at(1).rounds.size(), 3U);
    EXPECT_EQ(old.method.threads, 1U);
    EXPECT_EQ(compare(old, old, {0.1, 0.5}).size(), 2U);
}

TEST(Baselines, ComeBackOrSayWhyNot) {
    std::mt19937 random(1);
    Report report = noisy_run(random, 1, 0.1);
    report.method.pause_us = 7;
    report.method.cpu = 3;
    report.method.threads = 2;
    report.method.bidirectional = true;
    report.method.route = {"192.0.2.2", 106, 3};
    report.results[0].item.beside = Operation::Send;
    Json json = as_json(report);
    EXPECT_EQ(as_json(parse_baseline(format_json(json), "f")).dump(), json.dump());
    json["results"][0]["depth"] = -1;
    EXPECT_TRUE(has(error_of([&] { parse_baseline(format_json(json), "f"); }), "depth must be"));
    json["version"] = 2;
    EXPECT_TRUE(has(error_of([&] { parse_baseline(format_json(json), "f"); }), "format version 2"));
}

} // namespace
} // namespace strait::link
