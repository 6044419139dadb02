// SPDX-License-Identifier: GPL-2.0
// straitctl on a made-up machine, for what the lab's has not got: InfiniBand, interrupts and NUMA.
#include "straitctl/binding.hpp"
#include "straitctl/connect.hpp"
#include "straitctl/doctor.hpp"
#include "straitctl/obstacles.hpp"
#include "straitctl/sessions.hpp"
#include "unit/scratch.hpp"

namespace strait {
namespace {

class MadeUpMachine : public WithFolder {
  protected:
    void SetUp() override {
        WithFolder::SetUp();
        machine.root = folder;
        put(port + "state", "4: ACTIVE");
        put(port + "link_layer", "InfiniBand");
        put(port + "gids/0", "fec0:0000:0000:0001:0002:c903:00a1:b2c1");
        put(adapter + "device/msi_irqs/77", "msix");
        put(adapter + "device/numa_node", "1");
        put("sys/devices/system/node/node1/cpulist", "4-7");
    }

    void add_cq(int number, int cpu, int interrupt_cpu) const {
        const std::string cq = fmt::format("sys/kernel/strait/adapters/mlx5_0/cq{}/", number);
        put(cq + "vector", std::to_string(number));
        put(cq + "cpu", std::to_string(cpu));
        put(cq + "interrupt_cpu", std::to_string(interrupt_cpu));
    }

    [[nodiscard]] std::string checks(const std::function<void()> &pause = [] {}) const {
        Words names;
        for (const Finding &finding : examine(machine, pause))
            names.push_back(finding.check);
        return join(names);
    }

    Machine machine;
    std::string adapter = "sys/class/infiniband/mlx5_0/";
    std::string port = adapter + "ports/1/";
};

TEST_F(MadeUpMachine, IsWellWithEachInterruptOnItsPoller) {
    add_cq(0, 4, 4);
    add_cq(1, 5, 5);
    add_cq(2, 6, -1);
    put(port + "hw_counters/packet_seq_err", "9");
    EXPECT_EQ(checks(), "");
}

TEST_F(MadeUpMachine, HasInterruptsInTheWrongPlace) {
    add_cq(0, 4, 4);
    add_cq(1, 5, 4);
    EXPECT_EQ(checks(), "crowded_interrupts");
    add_cq(1, 5, 0);
    put("proc/irq/77/mlx5_comp1@pci:/x", "");
    EXPECT_EQ(checks(), "wrong_node");
    EXPECT_TRUE(
        examine(machine, [] {}).at(0).remedy.starts_with("echo 5 >/proc/irq/77/smp_affinity_list"));
}

TEST_F(MadeUpMachine, HasRisingErrorsAConflictingDriverAndNoSubnetManager) {
    EXPECT_EQ(checks([this] { put(port + "hw_counters/out_of_buffer", "1"); }), "rising_errors");
    put("sys/module/ib_isert/refcnt", "1");
    put(port + "state", "2: INIT");
    EXPECT_EQ(checks(), "kernel_driver, port_down");
    EXPECT_EQ(examine(machine, [] {}).at(1).remedy, "start a subnet manager, such as opensm");
}

class WithModules : public MadeUpMachine {
  protected:
    // The check and the problem.
    std::string obstacle() {
        const auto found = find_obstacle(machine, "strait_srp",
                                         [this](const std::string &module, std::string_view field) {
                                             return fields[module + "." + std::string(field)];
                                         });
        return found ? found->check + ": " + found->problem : "";
    }

    std::map<std::string, std::string> fields{{"strait_srp.name", "strait_srp"},
                                              {"strait_srp.depends", "ib_core,strait"}};
};

TEST_F(WithModules, KnowsOneForTheOtherRdmaStack) {
    EXPECT_EQ(obstacle(), "");
    fields["ib_core.depends"] = "mlx_compat";
    EXPECT_EQ(obstacle(), "other_rdma_stack: strait_srp was built for the kernel's own RDMA "
                          "modules, and this kernel has OFED's");
    fields["strait_srp.depends"] = "ib_core,mlx_compat,strait";
    EXPECT_EQ(obstacle(), "");
    fields["ib_core.depends"] = "";
    EXPECT_EQ(obstacle(), "other_rdma_stack: strait_srp was built for OFED's RDMA modules, and "
                          "this kernel has its own");
    put("sys/module/strait_srp/refcnt", "0");
    EXPECT_EQ(obstacle(), "");
}

TEST_F(WithModules, BlamesASignatureOnlyWhereItCounts) {
    put("sys/kernel/security/lockdown", "[none] integrity confidentiality");
    EXPECT_EQ(obstacle(), "");
    put("sys/kernel/security/lockdown", "none [integrity] confidentiality");
    EXPECT_TRUE(obstacle().ends_with("strait_srp is not signed"));
    fields["strait_srp.signer"] = "DKMS module signing key";
    EXPECT_EQ(obstacle(), "");
    put("sys/module/ib_srpt/refcnt", "1");
    EXPECT_TRUE(obstacle().ends_with("is signed by DKMS module signing key"));
    put("sys/module/strait/refcnt", "1");
    EXPECT_EQ(obstacle(), "");
}

TEST_F(MadeUpMachine, KeepsATargetWithItsPortAndADiskWithItsSerialNumber) {
    put("etc/machine-id", "0123456789abcdef0123456789abcdef");
    Config config = parse_config("version = 1\n[targets.'ib.fe800000000000000002c90300a1b2c1']\n"
                                 "[disks.a]\ntype = 'ramdisk'\nsize = 65536",
                                 "f");
    EXPECT_TRUE(bind_to_machine(machine, config, {}).absent.empty());
    EXPECT_EQ(config.targets.begin()->second.name, "0xfec00000000000010002c90300a1b2c1");
    EXPECT_EQ(config.disks.at("a").serial, "3bd5c8b4-4b55-567e-b1d3-e5b0a036c7b9");
}

TEST_F(MadeUpMachine, ConnectsByAnInfinibandPath) {
    const std::string file = "sys/class/infiniband_srp/srp-mlx5_0-1/add_target";
    put(file, "");
    put("sys/module/ib_srp/refcnt", "0");
    ConnectOptions options;
    options.guid = "0002:c903:00d4:e5f0";
    options.pkey = "0x8001";
    options.sessions = 11;
    options.channels = 4;
    connect_srp(machine, {std::nullopt, {0xfec0000000000001, 0x0002c90300d4e5f1}}, options);
    EXPECT_EQ(
        read_value(machine.root / file),
        "id_ext=0002c90300d4e5f0,ioc_guid=0002c90300d4e5f0,dgid=fec00000000000010002c90300d4e5f1,"
        "pkey=8001,service_id=0002c90300d4e5f0,initiator_ext=a,cmd_sg_entries=128,"
        "sg_tablesize=128,ch_count=4");
    EXPECT_THROW(connect_srp(machine, {std::nullopt, {0xfe80000000000000, 1}}, options), Error);
}

TEST(Refusals, ComeFromTheKernelAlone) {
    const std::string line =
        "strait_srp: refused login of 0x01 at 2001:0db8::2: no ACL matches; the ACL\n";
    const auto refusals =
        parse_refusals({"4,1,10,-;" + line, "4,2,20,-;" + line, "12,3,30,-;" + line, "rubbish"});
    ASSERT_EQ(refusals.size(), 1U);
    EXPECT_EQ(refusals[0].address, "2001:0db8::2");
    EXPECT_EQ(refusals[0].microseconds, 20U);
    EXPECT_TRUE(refusals[0].lacks_acl && refusals[0].count == 2);
}

} // namespace
} // namespace strait
