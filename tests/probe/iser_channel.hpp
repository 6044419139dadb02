// SPDX-License-Identifier: GPL-2.0
// The initiator's end of an iSER connection. It remarks on any reply that is numbered wrongly.
#pragma once

#include <map>

#include "probe/channel.hpp"
#include "probe/connection.hpp"

namespace strait::test {

class IserChannel : public Channel {
  public:
    explicit IserChannel(const Endpoints &endpoints);

    std::string login(Options &options) override;
    std::string run(Options &step) override;
    std::string next_message(std::chrono::milliseconds patience) override;

  private:
    using Keys = std::map<std::string, std::string>;
    struct Read {
        Region *region = nullptr;
        std::string save_to;
    };

    Keys offer(Options &options) const;
    std::string negotiate(Options &options, Keys keys);
    [[nodiscard]] std::size_t agreed(const std::string &key) const;

    void send_numbered(Bytes message, std::uint64_t tag);
    void send_command(Options &options, std::uint64_t tag);
    void send_data(Options &options, std::uint64_t tag, ByteView data, std::size_t offset);
    void send_control(Options &step);
    std::string describe(ByteView reply);
    std::string describe_response(ByteView reply);
    std::string check_numbers(ByteView reply);

    Endpoints endpoints_;
    Connection connection_;
    Keys agreed_;
    std::string pings_;
    // Close to wrapping around, so that every test crosses it.
    std::uint32_t cmd_sn_ = UINT32_MAX - 1;
    std::uint32_t max_cmd_sn_ = 0;
    std::uint32_t stat_sn_ = 0;
    std::map<std::uint64_t, Read> reads_;
};

} // namespace strait::test
