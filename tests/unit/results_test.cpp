// SPDX-License-Identifier: GPL-2.0
// The files that strait-bench reads, and what it answers from them.
#include "bench/analysis/answers.hpp"
#include "bench/analysis/csv.hpp"
#include "bench/analysis/formats.hpp"
#include "bench/analysis/rows.hpp"
#include "bench/analysis/trend.hpp"
#include "unit/scratch.hpp"

namespace strait::bench {
namespace {

Results sample(const std::string &name) {
    return parse_results(read_sample(name), name);
}

Answer ask(const Results &results, const Words &a, const Words &b) {
    return answer({a, b}, results, results);
}

TEST(Samples, AnOutlierInOneCaseHidesNothingInAnother) {
    const Results results = sample("bench/one-outlier-hides-halving.txt");
    const Answer found = ask(results, {"label=6.1"}, {"label=6.2"});
    EXPECT_EQ(found.rows.at(0).change, Change::Worse);
    EXPECT_EQ(found.rows.at(1).change, Change::Unknown);
}

TEST(Samples, ZerosLeadTheVerdict) {
    const Results results = sample("bench/zeros.txt");
    EXPECT_EQ(ask(results, {"label=6.1"}, {"label=6.2"}).verdict(),
              Words{"Failed: 2 of 4 runs of p on 6.2 gave no figures"});
    EXPECT_TRUE(opening_sections(results).at(0).sentences.at(0).starts_with("Failed"));
}

TEST(Samples, AHeadingMayHaveSpacesAndARowANote) {
    EXPECT_EQ(labels_of(sample("bench/heading-with-spaces.txt")),
              (Words{"before the patch", "after the patch"}));
    const Results noted = sample("bench/note-100-percent.txt");
    EXPECT_EQ(noted.boots.at(0).runs.at(0).iops, 898253);
    EXPECT_EQ(noted.boots.at(0).runs.at(0).milliseconds, 23347);
}

TEST(Samples, MailedRowsAreComparedByAdapter) {
    const Results results = sample("bench/srp-rows-as-mailed.txt");
    const Answer found = ask(results, {"label=4.4"}, {"label=4.4.0_rc2"});
    EXPECT_EQ(found.rows.at(0).name, "mlx5_0");
    EXPECT_NEAR(found.rows.at(0).judgement.ratio.value, 869141.0 / 742092, 1e-9);
}

TEST(Samples, Of2016SayWhichWayEachPathMovedAndWhere) {
    const Results results = sample("bench/kernels-2016.txt");
    const Trend trend = trend_of(results, find_metric("iops"));
    EXPECT_EQ(trend.table.at(0),
              (Words{"IOPS", "iser-net1", "iser-net2", "iser-net3", "srp-mlx5_0", "srp-mlx4_0"}));
    EXPECT_EQ(trend.table.size(), 12U);
    const Words verdict = trend.verdict();
    EXPECT_TRUE(has(verdict.at(0), "iser-net1: iops down 35% from 4.4 (afd2ff9) to 4.7.0_rc3"));
    EXPECT_TRUE(has(verdict.at(2), "iser-net3: iops up 30%"));
    EXPECT_TRUE(has(verdict.at(4), "rise 40%, between 4.4 (afd2ff9) and 4.4.0_rc2_3e27c920"));
    EXPECT_TRUE(has(verdict.back(), "too few boots"));
}

TEST(Samples, Of2016ArePooledByLabelAndByPath) {
    const Results results = sample("bench/kernels-2016.txt");
    const Answer adapters = ask(results, {"path=mlx4"}, {"path=MLX5"});
    ASSERT_EQ(adapters.rows.size(), 1U);
    EXPECT_EQ(adapters.rows[0].name, "srp-*");
    EXPECT_EQ(adapters.rows[0].a.boots, 7U);

    const Answer pooled =
        ask(results, {"label=4.4", "label=4.4.0_rc2_3e27c920"}, {"label=4.5.0_rc5*"});
    EXPECT_EQ(pooled.rows.at(0).a.boots, 2U);
    EXPECT_EQ(pooled.rows.at(0).b.boots, 5U);
    EXPECT_TRUE(
        has(error_of([&] { ask(results, {"label=4.4"}, {"label=5"}); }), "has no label '5'"));
    EXPECT_TRUE(
        has(error_of([&] { ask(results, {"label=4.4"}, {"path=mlx4"}); }), "several labels"));
}

TEST(Samples, OfTheFirstReleaseOpenWhole) {
    const Results results = sample("74c830d/results.json");
    const Results table = sample("74c830d/results.csv");
    for (const Results *one : {&results, &table}) {
        const Answer found = ask(*one, {"target=ib_srpt"}, {"target=strait-srp"});
        EXPECT_EQ(found.metrics.size(), 3U);
        EXPECT_NEAR(found.rows.at(0).a.figure, results.boots.at(0).runs.at(0).iops, 0.001);
    }
    EXPECT_EQ(results.boots[0].failures.at(0).factors.at("backstore"), "missing");
    EXPECT_TRUE(has(format_html(results), "no block device"));
}

TEST(Rows, ObeyAHeader) {
    const std::string wanted = format_rows(parse_rows("6.1\nsdb;a;2048;500;3000", "f"));
    for (const char *text :
         {"6.1\nPath;IOPS;Disk;MiB/s;Seconds\na;500;sdb;2;3",
          "My runs\n\nkernel,disk,adapter,kIOPS,KiB/s,ms\n6.1,sdb,a,0.5,2048,3000\n,,,,,",
          "6.1\nsdb;a;2,048E+03;5e2;3000",
          "6.1\n# disk\tpath\tIOPS\tKiB/s\tms\nsdb\ta\t500\t2048\t3000"})
        EXPECT_EQ(format_rows(parse_results(text, "f")), wanted);
    EXPECT_TRUE(has(error_of([] { parse_rows("\"sdb\nnew\";a;4;1;1", "f"); }),
                    "f:2: a row has a quotation"));
}

TEST(Tables, OfOurOwnComeBack) {
    Results results = sample("bench/zeros.txt");
    results.boots[0].label = "=a,\"b\"";
    results.boots[1].failures.push_back({"q", "-broken", {{"fio.rate", "1m"}}});
    const std::string text = format_csv(results);
    EXPECT_EQ(format_csv(parse_results(text, "f")), text);

    const Results saved =
        parse_results("Runs\n\nBoot;Case;IOPS;Target CPU\n1;p;1,5E+03;2,5\n;;;", "f");
    EXPECT_EQ(saved.boots.at(0).runs.at(0).iops, 1500);
    EXPECT_EQ(saved.boots.at(0).runs.at(0).hosts.at("target").cpu_us_per_io, 2.5);
}

// Two jobs of 100 reads each, in one run of fio.
TEST(Fio, IsReadAsJsonAndAsTerseLines) {
    for (const char *name : {"bench/fio.json", "bench/fio-terse.txt"}) {
        const Results results = sample(name);
        ASSERT_EQ(results.boots.at(0).runs.size(), 1U) << name;
        const bench::Run &run = results.boots[0].runs[0];
        EXPECT_EQ(run.factors.at("path"), "mlx5");
        EXPECT_NEAR(run.ios, 200, 1);
        EXPECT_NEAR(run.iops, 2000, 100);
        EXPECT_NEAR(run.kib_per_second, 4 * run.iops, 10);
        EXPECT_GT(run.latency_us.at("max"), run.latency_us.at("mean"));
    }
}

} // namespace
} // namespace strait::bench
