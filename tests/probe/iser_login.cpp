// SPDX-License-Identifier: GPL-2.0
// An iSCSI login without authentication.
#include <sstream>

#include "probe/iser_channel.hpp"
#include "probe/iser_pdu.hpp"

namespace strait::test {
namespace {

using namespace iser;
using namespace std::chrono_literals;

constexpr unsigned kStayInSecurity = 0x00;
constexpr unsigned kOperationalToFullFeature = 0x87;
constexpr Field kIsid = at(8, 6);
constexpr Field kTsih = at(14, 2);
constexpr Field kLoginStatus = at(36, 2);

Bytes encode(const std::map<std::string, std::string> &keys) {
    std::string text;
    for (const auto &[key, value] : keys)
        text.append(key).append("=").append(value).push_back('\0');
    return {text.begin(), text.end()};
}

std::map<std::string, std::string> decode(ByteView data) {
    std::map<std::string, std::string> keys;
    std::istringstream text(std::string(data.begin(), data.end()));
    for (std::string key, value; std::getline(text, key, '=') && std::getline(text, value, '\0');)
        keys[key] = value;
    return keys;
}

} // namespace

// These are enough for LIO to complete a login in one step.
IserChannel::Keys IserChannel::offer(Options &options) const {
    Keys keys{
        {"InitiatorName", endpoints_.initiator + options.text("ext", "1")},
        {"TargetName", endpoints_.target},
        {"SessionType", "Normal"},
    };
    if (options.text("stop") == "midway")
        keys["AuthMethod"] = "None";
    else if (options.text("SessionType") == "Discovery")
        keys.erase("TargetName");
    else
        keys.insert({
            {"RDMAExtensions", "Yes"},
            {"ImmediateData", "Yes"},
            {"InitialR2T", "No"},
            {"FirstBurstLength", "16776192"},
            {"MaxBurstLength", "16776192"},
            {"TargetRecvDataSegmentLength", "8192"},
            {"InitiatorRecvDataSegmentLength", "8192"},
            {"DefaultTime2Wait", "0"},
            {"DefaultTime2Retain", "0"},
            {"MaxOutstandingR2T", "1"},
            {"ErrorRecoveryLevel", "2"},
            {"MaxConnections", "4"},
            {"HeaderDigest", "CRC32C,None"},
            {"DataDigest", "CRC32C,None"},
        });
    if (options.has("iSERHelloRequired"))
        keys.try_emplace("iSERHelloRequired");
    for (auto &[key, value] : keys)
        value = options.text(key, value);
    return keys;
}

// Agrees to whatever the target proposes.
std::string IserChannel::negotiate(Options &options, Keys keys) {
    const bool midway = options.text("stop") == "midway";
    for (agreed_ = keys;;) {
        Bytes request = pdu(kLogin | kImmediate, encode(keys));
        put(request, kFlags, midway ? kStayInSecurity : kOperationalToFullFeature);
        put(request, kIsid, 0x800000000001);
        put(request, kTsih, options.number("tsih"));
        send_numbered(std::move(request), 0);

        const std::optional<Bytes> reply = connection_.receive(60s);
        if (!reply)
            return connection_.closed() ? "closed" : "nothing";
        if (get(*reply, kLoginStatus) != 0)
            return "refused " + to_hex(get(*reply, kLoginStatus));
        if (midway)
            return "midway";

        keys.clear();
        for (const auto &[key, value] : decode(data_of(*reply))) {
            if (!agreed_.contains(key) && !key.starts_with("Target"))
                keys[key] = value;
            agreed_[key] = value;
        }
        stat_sn_ = static_cast<std::uint32_t>(get(*reply, kStatSn) + 1);
        max_cmd_sn_ = static_cast<std::uint32_t>(get(*reply, kMaxCmdSn));
        if (get(*reply, kFlags) == kOperationalToFullFeature)
            return "accepted";
    }
}

std::string IserChannel::login(Options &options) {
    pings_ = options.text("pings");
    // Neither zero-based addresses nor invalidation, which plain memory regions do not allow.
    const Bytes wishes{0xc0, 0, 0, 0};
    if (!connection_.connect(wishes, static_cast<std::uint8_t>(options.number("reads", 4)))
             .accepted)
        return "nobody listens";
    if (options.text("stop") == "connected")
        return "connected";

    std::string line = negotiate(options, offer(options));
    if (options.has("show"))
        line += " " + agreed_[options.text("show")];
    return line;
}

std::size_t IserChannel::agreed(const std::string &key) const {
    const auto found = agreed_.find(key);
    if (found == agreed_.end() || found->second == "No" || found->second == "Irrelevant")
        return 0;
    return found->second == "Yes" ? 1 : std::stoul(found->second);
}

} // namespace strait::test
