// SPDX-License-Identifier: GPL-2.0
#include "probe/iser_channel.hpp"

#include <algorithm>

#include "probe/iser_pdu.hpp"

namespace strait::test {
namespace {

using namespace iser;

constexpr std::uint8_t kUntouched = 0xa5;
constexpr std::size_t kCdbSize = 16;
constexpr Receives kReceives{32, kData + 8192};

// What does not fit the header goes into an additional one.
void put_cdb(Bytes &message, Bytes cdb) {
    cdb.resize(std::max(cdb.size(), kCdbSize));
    std::copy_n(cdb.begin(), kCdbSize, message.begin() + kHeader + 32);
    if (cdb.size() == kCdbSize)
        return;

    Bytes more;
    put(more, {0, 2}, cdb.size() - kCdbSize + 1);
    put(more, {2, 2}, 0x0100);
    append(more, ByteView(cdb).subspan(kCdbSize));
    message.insert(message.begin() + kData, more.begin(), more.end());
    put(message, kMoreHeaders, more.size() / 4);
}

void tell_lies(Bytes &message, Options &options) {
    for (const auto &[name, field] : std::map<std::string, Field>{
             {"opcode", kOpcode}, {"flags", kFlags}, {"ctrl", kCtrl}, {"dlength", kDataLength}})
        put(message, field, options.number(name, get(message, field)));
    message.resize(options.number("length", message.size()));
}

std::string describe_hello_reply(ByteView reply) {
    const std::uint64_t versions = get(reply, kVersions);
    return std::string((get(reply, kCtrl) & kHelloRejected) != 0 ? "rejected" : "hello") +
           " version=" + std::to_string(versions & 15U) + " max=" + std::to_string(versions >> 4U) +
           " ord=" + std::to_string(get(reply, kReadDepth));
}

} // namespace

IserChannel::IserChannel(const Endpoints &endpoints)
    : endpoints_(endpoints), connection_(endpoints.portal, kReceives) {}

void IserChannel::send_numbered(Bytes message, std::uint64_t tag) {
    if (message.size() >= kData) {
        put(message, kTag, tag);
        put(message, kCmdSn, cmd_sn_);
        if ((get(message, kOpcode) & kImmediate) == 0)
            cmd_sn_++;
    }
    connection_.send(std::move(message));
}

void IserChannel::send_data(Options &options, std::uint64_t tag, ByteView data,
                            std::size_t offset) {
    Bytes message = pdu(kDataOut, data);
    put(message, kTag, tag);
    put(message, kTransferTag, options.number("ttt", kNoTag));
    put(message, at(40, 4), offset);
    connection_.send(std::move(message));
}

// A write sends as much unasked as the login allows.
void IserChannel::send_command(Options &options, std::uint64_t tag) {
    const bool writes = options.has("out");
    const Bytes data =
        writes ? read_file(options.text("out")) : Bytes(options.number("in"), kUntouched);
    const std::size_t segment = agreed("TargetRecvDataSegmentLength");
    const std::size_t burst = writes ? std::min(data.size(), agreed("FirstBurstLength")) : 0;
    const std::size_t carried = agreed("ImmediateData") != 0 ? std::min(burst, segment) : 0;
    const std::size_t unasked = agreed("InitialR2T") != 0 ? carried : burst;

    Bytes message = pdu(kCommand, ByteView(data).first(carried));
    unsigned flags =
        options.choice("attribute", {{"", 1}, {"ordered", 2}, {"head", 3}, {"aca", 4}});
    if (!data.empty())
        flags |= writes ? kWrites : kReads;
    put(message, kFlags, unasked == carried ? flags | kFinal : flags);
    put(message, kLun, options.number("lun"));
    put(message, kTransferLength, data.size());
    put_cdb(message, from_hex(options.text("cdb")));
    if (unasked < data.size()) {
        Region &region = connection_.expose(data);
        put(message, kCtrl, kControlPdu | (writes ? kHasWriteKey : kHasReadKey));
        put(message, writes ? kWriteKey : kReadKey, options.number("key", region.mr->rkey));
        put(message, writes ? kWriteAddress : kReadAddress, region.address() + unasked);
        reads_[tag] = {&region, options.text("save")};
    }
    tell_lies(message, options);

    const std::size_t sent = options.number("withhold") != 0 ? carried : unasked;
    for (const std::uint64_t end = tag + options.number("copies", 1); tag < end; tag++) {
        send_numbered(message, tag);
        for (std::size_t at = carried; at < sent; at += segment)
            send_data(options, tag, ByteView(data).subspan(at, std::min(segment, sent - at)), at);
    }
}

void IserChannel::send_control(Options &step) {
    Bytes message;
    if (step.verb() == "manage") {
        message = pdu(kTaskManagement | kImmediate);
        put(message, kFlags, kFinal | step.number("function"));
        put(message, kLun, step.number("lun"));
        put(message, kTransferTag, step.number("task", kNoTag));
    } else if (step.verb() == "nop" || step.verb() == "text") {
        message = pdu(step.verb() == "nop" ? kNopOut | kImmediate : unsigned{kText},
                      from_hex(step.text("hex")));
        put(message, kTransferTag, kNoTag);
    } else if (step.verb() == "logout") {
        message = pdu(kLogout | kImmediate);
        put(message, kFlags, kFinal | step.number("reason"));
        put(message, at(20, 2), step.number("cid"));
    } else {
        throw std::invalid_argument("iSER has no step '" + step.verb() + "'");
    }
    tell_lies(message, step);
    send_numbered(std::move(message), step.number("tag", 1000));
}

std::string IserChannel::run(Options &step) {
    if (step.verb() == "window")
        return "window=" + std::to_string(static_cast<std::int32_t>(max_cmd_sn_ - cmd_sn_ + 1));

    cmd_sn_ += static_cast<std::uint32_t>(step.number("skip"));
    if (step.verb() == "command") {
        for (std::uint64_t i = 0; i < step.number("count", 1); i++)
            send_command(step, step.number("tag", 1) + i);
    } else if (step.verb() == "data") {
        const Bytes data = read_file(step.text("out"));
        const std::size_t offset = step.number("offset");
        send_data(step, step.number("tag", 1), ByteView(data).subspan(offset, step.number("size")),
                  offset);
    } else if (step.verb() == "hello") {
        Bytes message =
            hello({step.number("min", 10), step.number("max", 10), step.number("ird", 4)});
        message.resize(step.number("length", message.size()));
        connection_.send(std::move(message));
    } else if (step.verb() == "raw") {
        Bytes message = from_hex(step.text("hex"));
        message.resize(step.number("length", message.size()));
        connection_.send(std::move(message));
    } else {
        send_control(step);
    }
    return {};
}

std::string IserChannel::describe_response(ByteView reply) {
    std::string text = "status=" + to_hex(get(reply, kStatus));
    if (get(reply, kDataLength) != 0)
        text += " sense=" + describe_sense(data_of(reply).subspan(2, get(data_of(reply), {0, 2})));
    if (const std::uint64_t flags = get(reply, kFlags); flags != kFinal)
        text += ((flags & 4U) != 0 ? " over=" : " under=") + std::to_string(get(reply, at(44, 4)));

    if (const Read &read = reads_[get(reply, kTag)]; !read.save_to.empty())
        write_file(read.save_to, read.region->bytes);
    return text;
}

std::string IserChannel::describe(ByteView reply) {
    const std::string tag = "tag=" + std::to_string(get(reply, kTag)) + " ";
    const std::string response = std::to_string(get(reply, kResponse));
    std::string text(data_of(reply).begin(), data_of(reply).end());
    switch (get(reply, kOpcode)) {
    case kCommandResponse:
        return tag + describe_response(reply);
    case kTaskResponse:
        return tag + "tmf=" + response;
    case kNopIn:
        return get(reply, kTag) == kNoTag ? "ping" : tag + "pong=" + to_hex(data_of(reply));
    case kTextResponse:
        std::ranges::replace(text, '\0', ' ');
        return tag + "text=" + text;
    case kLogoutResponse:
        return tag + "logout=" + response;
    case kReject:
        return "reject=" + response + " opcode=" + to_hex(get(data_of(reply), {0, 1}));
    default:
        return "unknown " + to_hex(reply);
    }
}

std::string IserChannel::check_numbers(ByteView reply) {
    const auto max_cmd_sn = static_cast<std::uint32_t>(get(reply, kMaxCmdSn));
    std::string remarks;
    if (get(reply, kStatSn) != stat_sn_)
        remarks += " WRONG-StatSN";
    if (static_cast<std::int32_t>(max_cmd_sn - max_cmd_sn_) < 0)
        remarks += " WRONG-MaxCmdSN";
    if (get(reply, kOpcode) != kNopIn || get(reply, kTag) != kNoTag)
        stat_sn_++;
    max_cmd_sn_ = max_cmd_sn;
    return remarks;
}

std::string IserChannel::next_message(std::chrono::milliseconds patience) {
    for (;;) {
        const std::optional<Bytes> reply = connection_.receive(patience);
        if (!reply)
            return connection_.closed() ? "closed" : "nothing";
        if (reply->size() == kHeader && (get(*reply, kCtrl) & ~kHelloRejected) == kHelloReply)
            return describe_hello_reply(*reply);
        std::string line = describe(*reply) + check_numbers(*reply);
        if (line != "ping" || pings_ == "ignore")
            return line;

        Bytes answer = pdu(kNopOut | kImmediate);
        put(answer, kTransferTag, get(*reply, kTransferTag));
        send_numbered(std::move(answer), kNoTag);
        if (pings_ == "show")
            return line;
    }
}

} // namespace strait::test
