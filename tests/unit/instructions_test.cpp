// SPDX-License-Identifier: GPL-2.0
// Whose the counted instructions and bytes are.
#include <gtest/gtest.h>

#include "bench/agent/functions.hpp"
#include "bench/instructions.hpp"
#include "lab/string_store.hpp"

namespace strait::bench {
namespace {

constexpr std::string_view kKallsyms = "ffffffff81000000 T do_syscall_64\n"
                                       "ffffffff810000f0 T __pfx_memcpy\n"
                                       "ffffffff81000100 T memcpy\n"
                                       "ffffffff82000000 D jiffies\n"
                                       "ffffffffc0000000 t rxe_post_send\t[rdma_rxe]\n"
                                       "ffffffffc0001000 t poller_thread\t[strait]\n";
constexpr std::uint64_t kSyscall = 0xffffffff81000000;
constexpr std::uint64_t kMemcpy = 0xffffffff81000100;
constexpr std::uint64_t kPostSend = 0xffffffffc0000000;

constexpr std::string_view kMaps =
    "1000-2000 r--p 00000000 fe:00 11     /usr/sbin/tgtd\n"
    "2000-3000 r-xp 00001000 fe:00 11     /usr/sbin/tgtd\n"
    "7000-8000 r-xp 00001000 fe:00 12     /usr/lib/libibverbs/librxe-rdmav34.so\n"
    "8000-9000 r-xp 00000000 00:00 0      [vdso]\n"
    "ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0    [vsyscall]\n";

std::string entry(std::uint64_t address, Owner owner) {
    return fmt::format("function {} {}", address, static_cast<int>(owner));
}

std::string bytes(Owner owner, unsigned copied, unsigned cleared) {
    return fmt::format("bytes {} {} {}", static_cast<int>(owner), copied, cleared);
}

TEST(CountedInstructions, AreOnlyTheKernelsForATargetInIt) {
    EXPECT_EQ(
        Ownership(kernel_functions(kKallsyms)).table(),
        join({entry(0, Owner::Other), entry(kSyscall, Owner::Other), entry(kMemcpy, Owner::Nobody),
              entry(kPostSend, Owner::SoftNic), entry(0xffffffffc0001000, Owner::Fabric), ""},
             "\n"));
}

TEST(CountedInstructions, IncludeADaemonAndItsSystemCalls) {
    const Ownership ownership(kernel_functions(kKallsyms) + daemon_files(kMaps));
    EXPECT_TRUE(ownership.table().starts_with(
        join({entry(0, Owner::Other), entry(0x2000, Owner::Daemon), entry(0x3000, Owner::Other),
              entry(0x7000, Owner::SoftNic), entry(0x8000, Owner::Daemon),
              entry(0x9000, Owner::Other), entry(kSyscall, Owner::Syscalls)},
             "\n")));

    const Instructions cost = ownership.share_out({entry(0x2000, Owner::Daemon) + " 700 0",
                                                   entry(0x3000, Owner::Other) + " 900 0",
                                                   entry(kMemcpy, Owner::Syscalls) + " 50 10"},
                                                  10);
    EXPECT_EQ(cost.owners, (Figures{{"daemon", 70}, {"syscalls", 5}}));
    EXPECT_EQ(cost.total, 75);
    EXPECT_FALSE(cost.events.contains("posts"));
    EXPECT_FALSE(cost.events.contains("arms"));
}

TEST(CountedInstructions, LeaveOutWhatSoftRoceRunsAndCopies) {
    const Instructions cost =
        Ownership(kernel_functions(kKallsyms))
            .share_out({entry(kMemcpy, Owner::Fabric) + " 60 10",
                        entry(kMemcpy, Owner::SoftNic) + " 240 40",
                        entry(kPostSend, Owner::Fabric) + " 0 20", bytes(Owner::SoftNic, 9999, 99),
                        bytes(Owner::Block, 0, 640), bytes(Owner::Fabric, 40960, 160)},
                       10);
    EXPECT_EQ(cost.total, 6);
    EXPECT_EQ(cost.soft_nic, 24);
    EXPECT_EQ(cost.events.at("posts"), 2);
    EXPECT_EQ(cost.events.at("bytes_copied"), 4096);
    EXPECT_EQ(cost.events.at("bytes_cleared"), 80);
}

TEST(CountedInstructions, NeedTheKernelsAddresses) {
    EXPECT_THROW(Ownership(kernel_functions("0000000000000000 T one\n0000000000000000 T two\n")),
                 Error);
}

TEST(CountedBytes, AreThoseOfRepeatedStores) {
    using enum lab::StoreKind;
    using lab::StringStore;
    const auto decode = [](const std::vector<std::uint8_t> &code) {
        return lab::decode_string_store(code);
    };
    EXPECT_EQ(decode({0xf3, 0xa4}), (StringStore{Copy, 1}));
    EXPECT_EQ(decode({0x66, 0xf3, 0xa5}), (StringStore{Copy, 2}));
    EXPECT_EQ(decode({0xf3, 0x48, 0xa5}), (StringStore{Copy, 8}));
    EXPECT_EQ(decode({0xf3, 0xaa}), (StringStore{Clear, 1}));
    EXPECT_EQ(decode({0xf3, 0xab}), (StringStore{Clear, 4}));
    EXPECT_EQ(decode({0xf3, 0x48, 0xab}), (StringStore{Clear, 8}));

    EXPECT_FALSE(decode({}));
    EXPECT_FALSE(decode({0xa4}));                         // MOVSB, once
    EXPECT_FALSE(decode({0xf3, 0xa6}));                   // REPE CMPSB
    EXPECT_FALSE(decode({0xf3, 0x0f, 0x6f, 0x40, 0xa4})); // MOVDQU, with a displacement
}

} // namespace
} // namespace strait::bench
