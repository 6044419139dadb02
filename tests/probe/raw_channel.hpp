// SPDX-License-Identifier: GPL-2.0
// A channel without a protocol, that logs in with any bytes and sends any bytes.
#pragma once

#include "probe/channel.hpp"
#include "probe/connection.hpp"

namespace strait::test {

class RawChannel : public Channel {
  public:
    explicit RawChannel(const Endpoints &endpoints) : connection_(endpoints.portal, {4, 256}) {}

    std::string login(Options &options) override {
        return connection_.connect(from_hex(options.text("hex")), 0).accepted ? "accepted"
                                                                              : "rejected";
    }

    std::string run(Options &step) override {
        if (step.verb() != "raw")
            throw std::invalid_argument("a raw channel has no step '" + step.verb() + "'");
        Bytes message = from_hex(step.text("hex"));
        message.resize(step.number("length", message.size()));
        connection_.send(std::move(message));
        return "";
    }

    std::string next_message(std::chrono::milliseconds patience) override {
        if (const auto message = connection_.receive(patience))
            return "message " + to_hex(*message);
        return connection_.closed() ? "closed" : "nothing";
    }

  private:
    Connection connection_;
};

} // namespace strait::test
