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
            count += std::ranges::count(compare(before, noisy_run(random, speed, noise), 0.1),
                                        Verdict::Loss, &Finding::verdict);
        }
        return count;
    };
    EXPECT_LE(losses(1, 0.3), 4);
    EXPECT_EQ(losses(0.95, 0.01), 0);
    EXPECT_EQ(losses(2, 0.01), 0);
    EXPECT_EQ(losses(0.8, 0.03), 400);
}

TEST(Baselines, ComeBackOrSayWhyNot) {
    std::mt19937 random(1);
    Report report = noisy_run(random, 1, 0.1);
    report.method.pause_us = 7;
    report.method.cpu = 3;
    Json json = as_json(report);
    EXPECT_EQ(as_json(parse_baseline(format_json(json), "f")).dump(), json.dump());
    json["results"][0]["depth"] = -1;
    EXPECT_TRUE(has(error_of([&] { parse_baseline(format_json(json), "f"); }), "depth must be"));
    json["version"] = 2;
    EXPECT_TRUE(has(error_of([&] { parse_baseline(format_json(json), "f"); }), "format version 2"));
}

} // namespace
} // namespace strait::link
