// SPDX-License-Identifier: GPL-2.0
// The initiator's end of an SRP channel. main.cpp describes the options.
#pragma once

#include <map>

#include "probe/channel.hpp"
#include "probe/connection.hpp"

namespace strait::test {

class SrpChannel : public Channel {
  public:
    explicit SrpChannel(const Endpoints &endpoints);

    std::string login(Options &options) override;
    std::string run(Options &step) override;
    std::string next_message(std::chrono::milliseconds patience) override;

  private:
    struct Piece {
        std::size_t offset;
        std::size_t length;
    };
    struct Buffer {
        Region *region = nullptr;
        std::vector<Piece> pieces;
        std::string save_to;
    };

    Buffer scatter(ByteView data, std::size_t count);
    unsigned describe(Bytes &message, const Buffer &buffer, Options &options);
    std::string describe_response(ByteView response);
    void send_command(Options &options, std::uint64_t tag);
    void manage(Options &options);

    Endpoints endpoints_;
    Connection connection_;
    std::size_t immediate_offset_ = 0;
    std::map<std::uint64_t, Buffer> buffers_;
};

} // namespace strait::test
