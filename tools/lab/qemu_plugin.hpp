// SPDX-License-Identifier: GPL-2.0
// The part of QEMU's plugin interface, version 4, that the counter uses. Debian has no header for
// it.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

// GLib's GArray and GByteArray. QEMU has that library loaded.
struct GlibArray {
    void *data;
    unsigned length;
};
GlibArray *g_byte_array_new();
GlibArray *g_byte_array_set_size(GlibArray *array, unsigned length);

struct QemuRegister {
    void *handle;
    const char *name;
    const char *feature;
};

// A number that translated code can test without calling us.
struct QemuScore {
    void *board;
    std::size_t offset;
};

constexpr int kQemuReadsRegisters = 1;
constexpr int kQemuNotEqual = 3;
constexpr int kQemuWrites = 2;
constexpr int kQemuAdd = 0;

void qemu_plugin_register_vcpu_init_cb(std::uint64_t id, void (*started)(std::uint64_t, unsigned));
void qemu_plugin_register_vcpu_tb_trans_cb(std::uint64_t id,
                                           void (*translated)(std::uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cond_cb(void *block, void (*executed)(unsigned, void *),
                                               int flags, int condition, QemuScore score,
                                               std::uint64_t operand, void *data);
void qemu_plugin_register_vcpu_mem_inline_per_vcpu(void *instruction, int accesses, int operation,
                                                   QemuScore score, std::uint64_t operand);
void *qemu_plugin_tb_get_insn(const void *block, std::size_t index);
std::size_t qemu_plugin_insn_data(const void *instruction, void *code, std::size_t room);
std::size_t qemu_plugin_tb_n_insns(const void *block);
std::uint64_t qemu_plugin_tb_vaddr(const void *block);
void *qemu_plugin_scoreboard_new(std::size_t size);
std::uint64_t qemu_plugin_u64_get(QemuScore score, unsigned cpu);
void qemu_plugin_u64_set(QemuScore score, unsigned cpu, std::uint64_t value);
GlibArray *qemu_plugin_get_registers();
int qemu_plugin_read_register(void *handle, GlibArray *bytes);
}
