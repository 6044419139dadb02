// SPDX-License-Identifier: GPL-2.0
#include "probe/srp_channel.hpp"

#include <algorithm>
#include <array>

namespace strait::test {
namespace {

enum Opcode : std::uint8_t {
    kTaskManagement = 0x01,
    kCommand = 0x02,
    kCreditResponse = 0x41,
    kCreditRequest = 0x81,
    kResponse = 0xc1,
    kLoginReject = 0xc2,
};
enum Format : std::uint8_t { kDirect = 1, kIndirect = 2, kImmediate = 3 };

constexpr Field kOpcode{0, 1};
constexpr Field kCreditsOrReason{4, 4};
constexpr Field kTag{8, 8};
constexpr Field kLun{20, 2};
constexpr std::size_t kCdbOffset = 32;
constexpr std::size_t kFixedSize = 48;
constexpr std::size_t kResponseSize = 36;
constexpr std::uint8_t kUntouched = 0xa5;
constexpr std::size_t kGap = 24;

struct Descriptor {
    std::uint64_t address;
    std::uint64_t key;
    std::uint64_t length;
};

void append_descriptor(Bytes &bytes, const Descriptor &descriptor) {
    put(bytes, {bytes.size(), 8}, descriptor.address);
    put(bytes, {bytes.size(), 4}, descriptor.key);
    put(bytes, {bytes.size(), 4}, descriptor.length);
}

Bytes header(Opcode opcode, Options &options, std::uint64_t tag) {
    Bytes message(kFixedSize);
    put(message, kOpcode, opcode);
    put(message, kTag, tag);
    put(message, kLun, options.number("lun"));
    return message;
}

std::string describe_residual(ByteView response) {
    constexpr std::array kinds{"out-over", "out-under", "in-over", "in-under"};
    const std::uint64_t flags = get(response, {18, 1}) >> 2U;
    std::string text;
    for (std::size_t kind = 0; kind < kinds.size(); kind++)
        if ((flags >> kind & 1U) != 0)
            text += std::string(" ") + kinds.at(kind) + "=" +
                    std::to_string(get(response, {kind < 2 ? 20U : 24U, 4}));
    return text;
}

} // namespace

SrpChannel::SrpChannel(const Endpoints &endpoints)
    : endpoints_(endpoints), connection_(endpoints.portal, {256, 256}) {}

std::string SrpChannel::login(Options &options) {
    immediate_offset_ = options.number("immediate", 68);
    const std::uint64_t target =
        options.number("target", std::stoull(endpoints_.target, nullptr, 16));

    Bytes request(56);
    put(request, {8, 2}, options.number("formats", 6));
    put(request, {10, 1}, options.number("action") | (immediate_offset_ != 0 ? 0x80U : 0U));
    put(request, {11, 1}, options.number("opcode"));
    put(request, {12, 4}, options.number("size", 8260));
    put(request, {16, 8}, options.number("ext", 1));
    put(request, {24, 8}, std::stoull(endpoints_.initiator, nullptr, 16));
    put(request, {32, 8}, target);
    put(request, {40, 8}, target);
    put(request, {48, 2}, immediate_offset_);

    const auto reads = static_cast<std::uint8_t>(options.number("reads", 4));
    if (options.text("stop") == "asked") {
        connection_.request(request, reads);
        return "asked";
    }
    const auto [accepted, answer] = connection_.connect(request, reads);
    if (accepted)
        return "accepted credits=" + std::to_string(get(answer, kCreditsOrReason)) +
               " flags=" + to_hex(get(answer, {26, 1}));
    if (answer.empty() || get(answer, kOpcode) != kLoginReject)
        return "nobody listens";
    return "rejected " + to_hex(get(answer, kCreditsOrReason));
}

// Uneven pieces, last first and with gaps, so that a target that joins them wrongly shows.
SrpChannel::Buffer SrpChannel::scatter(ByteView data, std::size_t count) {
    Bytes memory(data.size() + count * kGap, kUntouched);
    Buffer buffer;
    std::size_t end = memory.size();
    for (std::size_t left = count; left > 0; left--) {
        const std::size_t share = data.size() / left;
        const std::size_t length = left % 2 == 0 ? share / 2 : share;
        end -= length + kGap;
        std::ranges::copy(data.first(length), memory.data() + end);
        buffer.pieces.push_back({end, length});
        data = data.subspan(length);
    }
    buffer.region = &connection_.expose(std::move(memory));
    return buffer;
}

// Appends the descriptors, and returns their format.
unsigned SrpChannel::describe(Bytes &message, const Buffer &buffer, Options &options) {
    const std::uint64_t key = options.number("key", buffer.region->mr->rkey);
    Bytes list;
    std::uint64_t total = 0;
    for (const Piece &piece : buffer.pieces) {
        append_descriptor(list, {buffer.region->address() + piece.offset, key, piece.length});
        total += piece.length;
    }
    if (!options.has("pieces")) {
        append(message, list);
        return kDirect;
    }

    const Region &table = connection_.expose(list);
    const std::uint64_t listed = options.number("listed", buffer.pieces.size());
    append_descriptor(message,
                      {table.address(), table.mr->rkey, options.number("table", list.size())});
    put(message, {message.size(), 4}, options.number("total", total));
    append(message, ByteView(list).first(listed * 16));
    put(message, {options.has("out") ? 6U : 7U, 1}, listed);
    return kIndirect;
}

void SrpChannel::send_command(Options &options, std::uint64_t tag) {
    Bytes message = header(kCommand, options, tag);
    put(message, {29, 1},
        options.choice("attribute", {{"", 0}, {"head", 1}, {"ordered", 2}, {"aca", 4}}));
    Bytes cdb = from_hex(options.text("cdb"));
    cdb.resize(std::max<std::size_t>(cdb.size(), 16));
    put(message, {31, 1}, cdb.size() - 16);
    message.resize(kCdbOffset);
    append(message, cdb);

    const bool writes = options.has("out");
    const Bytes data =
        writes ? read_file(options.text("out")) : Bytes(options.number("in"), kUntouched);
    unsigned format = 0;
    if (options.number("immediate") != 0) {
        put(message, {message.size(), 4}, options.number("total", data.size()));
        message.resize(std::max(message.size(), immediate_offset_));
        append(message, data);
        format = kImmediate;
    } else if (writes || options.has("in")) {
        Buffer &buffer = buffers_[tag] = scatter(data, options.number("pieces", 1));
        buffer.save_to = options.text("save");
        format = describe(message, buffer, options);
    }
    put(message, {5, 1}, options.number("format", writes ? format << 4U : format));
    message.resize(options.number("length", message.size()));
    connection_.send(message);
    for (std::uint64_t copy = 1; copy < options.number("copies", 1); copy++) {
        put(message, kTag, tag + copy);
        connection_.send(message);
    }
}

void SrpChannel::manage(Options &options) {
    Bytes message = header(kTaskManagement, options, options.number("tag", 1000));
    put(message, {30, 1}, options.number("function"));
    put(message, {32, 8}, options.number("task"));
    connection_.send(std::move(message));
}

std::string SrpChannel::run(Options &step) {
    if (step.verb() == "command") {
        for (std::uint64_t i = 0; i < step.number("count", 1); i++)
            send_command(step, step.number("tag", 1) + i);
    } else if (step.verb() == "manage") {
        manage(step);
    } else if (step.verb() == "raw") {
        Bytes message = from_hex(step.text("hex"));
        message.resize(step.number("length", message.size()));
        connection_.send(std::move(message));
    } else {
        throw std::invalid_argument("SRP has no step '" + step.verb() + "'");
    }
    return {};
}

std::string SrpChannel::describe_response(ByteView response) {
    const std::uint64_t tag = get(response, kTag);
    const std::uint64_t flags = get(response, {18, 1});
    std::string text = "tag=" + std::to_string(tag);
    if ((flags & 1U) != 0)
        text += " tmf=" + std::to_string(get(response, {kResponseSize + 3, 1}));
    else
        text += " status=" + to_hex(get(response, {19, 1}));
    if ((flags & 2U) != 0)
        text += " sense=" + describe_sense(response.subspan(kResponseSize));
    if (const std::uint64_t credits = get(response, kCreditsOrReason); credits != 1)
        text += " credits=" + std::to_string(credits);

    if (const auto found = buffers_.find(tag);
        found != buffers_.end() && !found->second.save_to.empty()) {
        const Buffer &buffer = found->second;
        Bytes data;
        for (const Piece &piece : buffer.pieces)
            append(data, ByteView(buffer.region->bytes).subspan(piece.offset, piece.length));
        write_file(buffer.save_to, data);
    }
    return text + describe_residual(response);
}

std::string SrpChannel::next_message(std::chrono::milliseconds patience) {
    const std::optional<Bytes> message = connection_.receive(patience);
    if (!message)
        return connection_.closed() ? "closed" : "nothing";
    if (get(*message, kOpcode) == kResponse)
        return describe_response(*message);
    if (get(*message, kOpcode) != kCreditRequest)
        return "unknown " + to_hex(*message);

    Bytes answer;
    put(answer, kOpcode, kCreditResponse);
    put(answer, kTag, get(*message, kTag));
    connection_.send(std::move(answer));
    return "credit-request credits=" + std::to_string(get(*message, kCreditsOrReason));
}

} // namespace strait::test
