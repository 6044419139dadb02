// SPDX-License-Identifier: GPL-2.0
// A QEMU plugin that counts the kernel's instructions in an x86-64 guest with one CPU:
// -plugin counter.so,socket=PATH. bench/counter_protocol.hpp has what is said on that socket.
//
// An instruction belongs to the innermost function on its stack that has an owner. Calls and
// returns are told from the stack pointer.
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <sstream>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "bench/counter_protocol.hpp"
#include "lab/qemu_plugin.hpp"

namespace strait::lab {
namespace {

using bench::kOwners;
using bench::Owner;

constexpr unsigned kStackShift = 14;

using Counts = std::array<std::uint64_t, kOwners>;

struct Function {
    std::uint64_t address = 0;
    Owner owner = Owner::Nobody;
    Counts instructions{};
    Counts calls{};
};

struct Block {
    std::uint64_t address;
    std::size_t length;
    Function *function = nullptr;
    unsigned table = 0; // that `function` is of
};

struct Stack {
    struct Frame {
        std::uint64_t pointer;
        Owner owner;
    };
    std::vector<Frame> frames;
    Counts instructions{};
};

// Shared by the guest's CPU and the socket's thread, under `lock`.
struct State {
    std::mutex lock;
    std::vector<Function> functions;
    unsigned table = 0;
    std::unordered_map<std::uint64_t, Stack> stacks;
    // QEMU does not say when it drops a block, so these are kept for its next translation.
    std::map<std::pair<std::uint64_t, std::size_t>, Block> blocks;
    QemuScore counting{};
    void *stack_register = nullptr;
};

// Never freed, since QEMU exits with its threads running.
State *state;

std::uint64_t stack_pointer() {
    static GlibArray *bytes = g_byte_array_new();
    qemu_plugin_read_register(state->stack_register, g_byte_array_set_size(bytes, 0));
    std::uint64_t pointer = 0;
    std::memcpy(&pointer, bytes->data, sizeof pointer);
    return pointer;
}

Function &function_of(Block &block) {
    if (block.table != state->table) {
        const auto after =
            std::ranges::upper_bound(state->functions, block.address, {}, &Function::address);
        block.function = &*(after == state->functions.begin() ? after : after - 1);
        block.table = state->table;
    }
    return *block.function;
}

void executed(unsigned /*cpu*/, void *data) {
    const std::scoped_lock guard(state->lock);
    Block &block = *static_cast<Block *>(data);
    Function &function = function_of(block);
    const std::uint64_t pointer = stack_pointer();
    Stack &stack = state->stacks[(pointer - 1) >> kStackShift];
    while (!stack.frames.empty() && pointer > stack.frames.back().pointer)
        stack.frames.pop_back();

    Owner owner = stack.frames.empty() ? Owner::Nobody : stack.frames.back().owner;
    if (block.address == function.address)
        function.calls[static_cast<std::size_t>(owner)]++;
    if (owner != Owner::SoftNic && owner != Owner::Other && function.owner != Owner::Nobody &&
        function.owner != owner) {
        owner = function.owner;
        stack.frames.push_back({pointer, owner});
    }
    function.instructions[static_cast<std::size_t>(owner)] += block.length;
    stack.instructions[static_cast<std::size_t>(owner)] += block.length;
}

void translated(std::uint64_t /*id*/, void *translation) {
    const std::uint64_t address = qemu_plugin_tb_vaddr(translation);
    if (address >> 63U == 0)
        return;
    const std::size_t length = qemu_plugin_tb_n_insns(translation);
    Block &block =
        state->blocks.try_emplace({address, length}, Block{address, length}).first->second;
    qemu_plugin_register_vcpu_tb_exec_cond_cb(translation, executed, kQemuReadsRegisters,
                                              kQemuNotEqual, state->counting, 0, &block);
}

void cpu_started(std::uint64_t /*id*/, unsigned /*cpu*/) {
    const GlibArray *all = qemu_plugin_get_registers();
    for (unsigned i = 0; i < all->length; i++)
        if (const QemuRegister &one = static_cast<QemuRegister *>(all->data)[i];
            std::strcmp(one.name, "rsp") == 0)
            state->stack_register = one.handle;
}

std::string take_counts() {
    std::ostringstream out;
    for (Function &function : state->functions) {
        for (std::size_t owner = 0; owner < kOwners; owner++)
            if (function.instructions[owner] != 0 || function.calls[owner] != 0)
                out << "function " << function.address << ' ' << owner << ' '
                    << function.instructions[owner] << ' ' << function.calls[owner] << '\n';
        function.instructions = function.calls = {};
    }
    for (const auto &[id, stack] : state->stacks) {
        out << "stack";
        for (const std::uint64_t instructions : stack.instructions)
            out << ' ' << instructions;
        out << '\n';
    }
    state->stacks.clear();
    return out.str();
}

std::string obey(const std::string &request, std::vector<Function> &coming) {
    std::istringstream words(request);
    std::string verb;
    if (words >> verb; verb == "function") {
        std::size_t owner = 0;
        words >> coming.emplace_back().address >> owner;
        coming.back().owner = static_cast<Owner>(owner % kOwners);
        return "";
    }

    const std::scoped_lock guard(state->lock);
    if (verb == "load" && !coming.empty()) {
        state->functions = std::exchange(coming, {});
        state->table++;
    }
    const std::string counts = take_counts();
    qemu_plugin_u64_set(state->counting, 0, verb == "start" && state->table != 0 ? 1 : 0);
    return (verb == "stop" ? counts : "") + "done\n";
}

void serve(int listener) {
    for (int client = 0; (client = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        FILE *input = fdopen(client, "r");
        if (input == nullptr)
            std::abort();
        std::vector<Function> coming;
        for (std::array<char, 128> line{}; std::fgets(line.data(), line.size(), input) != nullptr;)
            if (const std::string answer = obey(line.data(), coming); !answer.empty())
                send(client, answer.data(), answer.size(), MSG_NOSIGNAL);
        obey("stop", coming);
        static_cast<void>(std::fclose(input));
    }
}

int listen_at(std::string_view path) {
    sockaddr_un address{AF_UNIX, {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool bound = listener >= 0 &&
                       bind(listener, reinterpret_cast<sockaddr *>(&address), sizeof address) == 0;
    return bound && listen(listener, 1) == 0 ? listener : -1;
}

} // namespace
} // namespace strait::lab

extern "C" {

int qemu_plugin_version = 4;

int qemu_plugin_install(std::uint64_t id, const void * /*info*/, int argc, char **argv) {
    using namespace strait::lab;
    const std::string_view option = argc == 1 ? argv[0] : "";
    const int listener = option.starts_with("socket=") ? listen_at(option.substr(7)) : -1;
    if (listener < 0)
        return 1;
    state = new State;
    state->counting = {qemu_plugin_scoreboard_new(sizeof(std::uint64_t)), 0};
    qemu_plugin_register_vcpu_init_cb(id, cpu_started);
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    std::thread(serve, listener).detach();
    return 0;
}
}
