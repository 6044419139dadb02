// SPDX-License-Identifier: GPL-2.0
// What strait-bench reads of a host, on a made-up one with the adapters that the lab lacks.
#include <unistd.h>

#include "bench/agent/profile.hpp"
#include "bench/agent/usage.hpp"
#include "unit/scratch.hpp"

namespace strait::bench {
namespace {

class MadeUpHost : public WithFolder {
  protected:
    // As it is after that many seconds.
    [[nodiscard]] Sample at(long seconds) const {
        const long ticks = seconds * sysconf(_SC_CLK_TCK);
        put("proc/stat", fmt::format("cpu  0 0 0 0 0 0 0 0 0 0\ncpu0 0 0 0 {} 0 0 0 0 0 0\n"
                                     "cpu2 0 0 0 0 0 0 0 0 0 0\nctxt {}",
                                     ticks * 3 / 4, 50 * seconds));
        put("proc/interrupts",
            fmt::format("           CPU0       CPU2\n"
                        "  9:  {0}  {0}  IR-IO-APIC    9-fasteoi   acpi\n"
                        " 45:  0  {0}  IR-PCI-MSI 1572864-edge      mlx4-ib-1-0@PCI Bus 0000:03\n"
                        " 77:  {0}  0  IR-PCI-MSIX-0000:04:00.0    3-edge      "
                        "mlx5_comp2@pci:0000:04:00.0\n"
                        " 78:  0  0  IR-PCI-MSI 1572866-edge      enp3s0-1\n"
                        "ERR:  0",
                        1000 * seconds));
        put("proc/irq/45/effective_affinity_list", "2");
        put("sys/class/infiniband/mlx4_0/device/msi_irqs/78", "msix");
        put("sys/class/infiniband/mlx4_0/ports/1/counters/port_xmit_discards",
            std::to_string(seconds));
        put("proc/7/task/7/stat",
            fmt::format("7 (kworker/2:1H-ib) (x) R {} 0 {} 0 0 0 0 0 0 99 {} 2 0",
                        join(Words(10, "0"), " "), ticks * 98 / 100, join(Words(16, "0"), " ")));
        Sample sample = take_sample(Machine{folder}, false);
        sample.time = Clock::time_point(std::chrono::seconds(seconds));
        return sample;
    }
};

TEST_F(MadeUpHost, ShowsCpusThreadsInterruptsAndCounters) {
    const Sample first = at(4);
    const Usage usage = usage_between(first, at(12), 1e6);
    EXPECT_EQ(usage.core_percent, (Figures{{"0", 25}, {"2", 100}}));
    EXPECT_DOUBLE_EQ(usage.cpu_us_per_io, 10);
    EXPECT_DOUBLE_EQ(usage.interrupts_per_io.value(), 0.016);
    EXPECT_DOUBLE_EQ(usage.context_switches_per_second, 50);
    EXPECT_EQ(usage.counters, (Figures{{"mlx4_0/1/port_xmit_discards", 8}}));

    ASSERT_EQ(usage.threads.size(), 1U);
    EXPECT_EQ(usage.threads[0].name, "kworker/2:1H-ib) (x");
    EXPECT_EQ(usage.threads[0].cpu, 2U);
    EXPECT_NEAR(usage.threads[0].percent, 98, 0.01);

    ASSERT_EQ(usage.interrupts.size(), 3U);
    EXPECT_EQ(usage.interrupts[0].name, "mlx4-ib-1-0@PCI Bus 0000:03");
    EXPECT_EQ(usage.interrupts[0].affinity, "2");
    EXPECT_EQ(usage.interrupts[0].per_second, (Figures{{"2", 1000}}));
    EXPECT_EQ(usage.interrupts[1].name, "mlx5_comp2@pci:0000:04:00.0");
    EXPECT_EQ(usage.interrupts[2].name, "enp3s0-1");
}

TEST(Profiles, AreFoldedFromTheOutsideIn) {
    StackFolder folder;
    for (int i = 0; i < 2; i++)
        for (const char *line : {"kworker/0:1 ", "\tffff1 inner", "\tffff2 outer", ""})
            folder.add_line(line);
    EXPECT_EQ(folder.finish(), (Figures{{"kworker/0:1;outer;inner", 2}}));
}

} // namespace
} // namespace strait::bench
