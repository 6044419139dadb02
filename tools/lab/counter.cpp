// SPDX-License-Identifier: GPL-2.0
// A QEMU plugin that counts the instructions of an x86-64 guest with one CPU:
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
#include <optional>
#include <sstream>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "bench/counter_protocol.hpp"
#include "lab/qemu_plugin.hpp"
#include "lab/string_store.hpp"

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
    bool has_string_store = false;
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
    void *instruction_register = nullptr;

    // Translated code adds to `stored`. It becomes `storer`'s when the next block starts.
    std::array<QemuScore, kStoreKinds> stored{};
    std::optional<Owner> storer;
    std::array<Counts, kStoreKinds> bytes{};
};

// Never freed, since QEMU exits with its threads running.
State *state;

std::uint64_t read_register(void *handle) {
    static GlibArray *bytes = g_byte_array_new();
    qemu_plugin_read_register(handle, g_byte_array_set_size(bytes, 0));
    std::uint64_t value = 0;
    std::memcpy(&value, bytes->data, sizeof value);
    return value;
}

Function &function_at(std::uint64_t address) {
    const auto after = std::ranges::upper_bound(state->functions, address, {}, &Function::address);
    return *(after == state->functions.begin() ? after : after - 1);
}

Function &function_of(Block &block) {
    // A library's block is translated once, and runs at another address in each process.
    if (block.address >> 63U == 0)
        return function_at(read_register(state->instruction_register));
    if (block.table != state->table) {
        block.function = &function_at(block.address);
        block.table = state->table;
    }
    return *block.function;
}

void count_bytes(const Block &block, Owner owner) {
    if (const std::optional<Owner> storer = std::exchange(state->storer, {}))
        for (std::size_t kind = 0; kind < kStoreKinds; kind++)
            state->bytes[kind][static_cast<std::size_t>(*storer)] +=
                qemu_plugin_u64_get(state->stored[kind], 0);
    if (!block.has_string_store)
        return;
    for (const QemuScore &score : state->stored)
        qemu_plugin_u64_set(score, 0, 0);
    state->storer = owner;
}

void executed(unsigned /*cpu*/, void *data) {
    const std::scoped_lock guard(state->lock);
    Block &block = *static_cast<Block *>(data);
    Function &function = function_of(block);
    const std::uint64_t pointer = read_register(state->stack_register);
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
    count_bytes(block, owner);
}

// Each store is counted, since an interrupt can make the instruction start again with the rest.
bool watch_string_store(void *instruction) {
    std::array<std::uint8_t, kLongestInstruction> code{};
    const std::size_t length = qemu_plugin_insn_data(instruction, code.data(), code.size());
    const std::optional<StringStore> store = decode_string_store({code.data(), length});
    if (store)
        qemu_plugin_register_vcpu_mem_inline_per_vcpu(
            instruction, kQemuWrites, kQemuAdd,
            state->stored[static_cast<std::size_t>(store->kind)], store->width);
    return store.has_value();
}

void translated(std::uint64_t /*id*/, void *translation) {
    const std::uint64_t address = qemu_plugin_tb_vaddr(translation);
    const std::size_t length = qemu_plugin_tb_n_insns(translation);
    Block &block =
        state->blocks.try_emplace({address, length}, Block{address, length}).first->second;
    for (std::size_t i = 0; i < length; i++)
        block.has_string_store |= watch_string_store(qemu_plugin_tb_get_insn(translation, i));
    qemu_plugin_register_vcpu_tb_exec_cond_cb(translation, executed, kQemuReadsRegisters,
                                              kQemuNotEqual, state->counting, 0, &block);
}

void cpu_started(std::uint64_t /*id*/, unsigned /*cpu*/) {
    const GlibArray *all = qemu_plugin_get_registers();
    for (const QemuRegister &one : std::span(static_cast<QemuRegister *>(all->data), all->length)) {
        if (std::strcmp(one.name, "rsp") == 0)
            state->stack_register = one.handle;
        if (std::strcmp(one.name, "rip") == 0)
            state->instruction_register = one.handle;
    }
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
    const auto &[copied, cleared] = state->bytes;
    for (std::size_t owner = 0; owner < kOwners; owner++)
        out << "bytes " << owner << ' ' << copied[owner] << ' ' << cleared[owner] << '\n';
    state->stacks.clear();
    state->bytes = {};
    state->storer.reset();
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
    for (QemuScore &score : state->stored)
        score = {qemu_plugin_scoreboard_new(sizeof(std::uint64_t)), 0};
    qemu_plugin_register_vcpu_init_cb(id, cpu_started);
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    std::thread(serve, listener).detach();
    return 0;
}
}
