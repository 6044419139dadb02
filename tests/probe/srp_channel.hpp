// SPDX-License-Identifier: GPL-2.0
// The initiator's end of an SRP channel. main.cpp describes the options.
#pragma once

#include <map>

#include "probe/connection.hpp"
#include "support/options.hpp"

namespace strait::test {

struct Endpoints {
    std::string host;
    std::string port;
    std::uint64_t target_guid;
    std::uint64_t initiator_guid;
};

// Written from the standard's offsets, so that it shares no mistake with the target's decoder.
class SrpChannel {
  public:
    explicit SrpChannel(const Endpoints &endpoints);

    // Those that return a string describe the target's answer in a line.
    std::string login(Options &options);
    void command(Options &options);
    void manage(Options &options);
    void raw(Options &options);
    std::string next_message(std::chrono::milliseconds patience);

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

    Endpoints endpoints_;
    Connection connection_;
    std::size_t immediate_offset_ = 0;
    std::map<std::uint64_t, Buffer> buffers_;
};

} // namespace strait::test
