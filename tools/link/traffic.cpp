// SPDX-License-Identifier: GPL-2.0
#include "link/traffic.hpp"

#include <poll.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <thread>
#include <utility>

namespace strait::link {
namespace {

using namespace std::chrono_literals;

constexpr auto kWarmUpTime = 100ms;
constexpr std::uint64_t kWarmUpMessages = 1000;
constexpr auto kQuietTime = 100ms;

// A request's ID is its lane's number times kKinds, plus one of these.
enum Work : std::uint8_t { kMessage, kCredit, kUntimed, kKinds };

std::uint64_t nanoseconds(Clock::duration time) {
    return static_cast<std::uint64_t>(std::chrono::nanoseconds(time).count());
}

// Bytes that differ for every seed and place.
void fill(std::span<std::uint8_t> bytes, std::uint64_t seed) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof seed) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        const std::uint64_t word = seed ^ seed >> 32U;
        std::memcpy(&bytes[at], &word, std::min(sizeof word, bytes.size() - at));
    }
}

class Traffic {
  public:
    Traffic(Connection &connection, const Method &method)
        : connection_(&connection), request_(connection.request()), method_(method) {
        std::mt19937_64 random(std::random_device{}());
        for (const Lane &lane : connection.lanes()) {
            const Flow &flow = flows_.emplace_back(
                Flow{&lane, lane.queue_pair->qp, flows_.size() * kKinds, random(),
                     request_.operation == Operation::Send ? request_.receives() : UINT64_MAX,
                     std::vector<Clock::time_point>(request_.depth)});
            for (std::uint32_t i = 0; i < kCreditsUnderWay; i++)
                expect_credit(flow);
            fill({lane.buffer->data(), request_.bytes()}, flow.seed);
        }
        if (method.verify)
            prepare_checks();
    }

    // Until each lane has sent that many, or the time is up.
    Timings run(std::uint64_t messages, Clock::duration time) {
        timings_ = {};
        const Clock::time_point start = now_ = Clock::now();
        const auto more = [&](const Flow &flow) { return flow.left != 0 && now_ - start < time; };
        for (Flow &flow : flows_)
            flow.left = messages;

        while (std::ranges::any_of(flows_, more)) {
            for (Flow &flow : flows_)
                while (flow.posted < std::min(flow.allowed, flow.done + request_.depth) &&
                       more(flow))
                    post_message(flow);
            if (method_.pause_us == 0 || under_way_ == 0) {
                take_completions();
                continue;
            }
            drain();
            if (std::ranges::any_of(flows_, more))
                pause();
        }
        drain();
        timings_.seconds = std::chrono::duration<double>(now_ - start).count();
        return std::move(timings_);
    }

  private:
    struct Flow {
        const Lane *lane;
        ibv_qp *queue_pair;
        std::uint64_t id;
        std::uint64_t seed;
        std::uint64_t allowed; // messages that the server has receives for
        std::vector<Clock::time_point> posted_at;
        std::uint64_t posted = 0;
        std::uint64_t done = 0;
        std::uint64_t left = 0;
    };

    // Of `length` bytes, between a place of the server's buffer and the same place of ours, which
    // for a READ that is to be checked is in the second half.
    struct Transfer {
        ibv_sge part;
        ibv_send_wr request{};

        Transfer(const Flow &flow, ibv_wr_opcode opcode, std::uint64_t offset, std::uint32_t length,
                 std::uint64_t half)
            : part(flow.lane->buffer->part(half + offset, length)) {
            request.wr_id = flow.id + kMessage;
            request.sg_list = &part;
            request.num_sge = 1;
            request.opcode = opcode;
            request.send_flags = IBV_SEND_SIGNALED;
            request.wr.rdma = {flow.lane->remote.value + offset, flow.lane->remote.key};
        }
        Transfer(const Transfer &) = delete;
        Transfer &operator=(const Transfer &) = delete;
    };

    [[nodiscard]] std::span<std::uint8_t> slot(const Flow &flow, std::uint64_t message,
                                               bool second_half) const {
        return {flow.lane->buffer->data() + request_.offset(message) +
                    (second_half ? request_.bytes() : 0),
                request_.size};
    }

    // Makes sure that only the right bytes can pass for having arrived.
    void spoil_copy(const Flow &flow, std::uint64_t message) const {
        std::ranges::transform(slot(flow, message, false), slot(flow, message, true).begin(),
                               [](std::uint8_t byte) { return static_cast<std::uint8_t>(~byte); });
    }

    void transfer_slots(ibv_wr_opcode opcode, std::uint64_t half) {
        for (const Flow &flow : flows_) {
            for (std::uint32_t i = 0; i < request_.slots; i++, under_way_++) {
                Transfer transfer(flow, opcode, request_.offset(i), request_.size, half);
                transfer.request.wr_id = flow.id + kUntimed;
                post(flow.queue_pair, transfer.request);
            }
        }
        drain();
    }

    // The server's buffer must start out empty. READs then need something to find there.
    void prepare_checks() {
        for (const Flow &flow : flows_)
            std::memset(flow.lane->buffer->data() + request_.bytes(), 0xff, request_.bytes());
        transfer_slots(IBV_WR_RDMA_READ, request_.bytes());
        for (const Flow &flow : flows_)
            for (std::uint32_t i = 0; i < request_.slots; i++)
                if (std::ranges::count(slot(flow, i, true), 0) != request_.size)
                    throw Error("the server's fresh buffer does not read as zeros");
        if (request_.operation == Operation::Read)
            transfer_slots(IBV_WR_RDMA_WRITE, 0);
    }

    void post_message(Flow &flow) {
        constexpr std::array kOpcodes{IBV_WR_RDMA_READ, IBV_WR_RDMA_WRITE, IBV_WR_SEND};
        const std::uint64_t offset = request_.offset(flow.posted);
        Transfer message(flow, kOpcodes.at(static_cast<std::size_t>(request_.operation)), offset,
                         request_.size, 0);
        if (connection_->is_inline())
            message.request.send_flags |= IBV_SEND_INLINE;
        if (!method_.verify)
            return post_timed(flow, message.request);

        Transfer check(flow, IBV_WR_RDMA_READ, offset, request_.size, request_.bytes());
        const bool reads = request_.operation == Operation::Read;
        if (!reads)
            fill(slot(flow, flow.posted, false), flow.seed + flow.posted);
        spoil_copy(flow, flow.posted);
        message.request.send_flags &= ~unsigned{IBV_SEND_SIGNALED};
        message.request.next = &check.request;
        post_timed(flow, reads ? check.request : message.request);
    }

    void post_timed(Flow &flow, ibv_send_wr &request) {
        const Clock::time_point before = Clock::now();
        post(flow.queue_pair, request);
        timings_.post.add(nanoseconds(Clock::now() - before));
        flow.posted_at[flow.posted++ % request_.depth] = before;
        flow.left--;
        under_way_++;
    }

    void verify(const Flow &flow) const {
        const auto sent = slot(flow, flow.done, false);
        const auto back = slot(flow, flow.done, true);
        if (const auto [wanted, got] = std::ranges::mismatch(sent, back); got != back.end())
            throw Error("wrong data: byte {} of message {} is {:#04x}, and should be {:#04x}",
                        got - back.begin(), flow.done, *got, *wanted);
    }

    // A credit is empty, but siw takes no receive without room.
    static void expect_credit(const Flow &flow) {
        post_receive(flow.queue_pair, flow.lane->buffer->part(0, 1), flow.id + kCredit);
    }

    void complete(const ibv_wc &completion) {
        if (completion.status != IBV_WC_SUCCESS) {
            connection_->check_open();
            throw Error("the connection has broken: {}", ibv_wc_status_str(completion.status));
        }
        Flow &flow = flows_[completion.wr_id / kKinds];
        if (completion.wr_id % kKinds == kCredit) {
            expect_credit(flow);
            flow.allowed += request_.credit();
            return;
        }
        under_way_--;
        if (completion.wr_id % kKinds != kMessage)
            return;
        timings_.latency.add(nanoseconds(now_ - flow.posted_at[flow.done % request_.depth]));
        if (method_.verify)
            verify(flow);
        flow.done++;
    }

    // The caller polls once more after arming, for what came just before.
    void sleep() {
        CompletionQueue &queue = connection_->queue();
        if (!std::exchange(armed_, true))
            return queue.arm();
        if (pollfd wanted{queue.fd(), POLLIN, 0}; poll(&wanted, 1, kQuietTime.count()) > 0) {
            queue.take_event();
            armed_ = false;
        }
    }

    // At least one. The clock is left alone while it spins, since reading it would add latency.
    void take_completions() {
        constexpr unsigned kPollsForEachLook = 4096;
        std::span<const ibv_wc> batch;
        Clock::time_point next_check = now_ + kQuietTime;
        for (unsigned polls = 1; (batch = connection_->queue().poll(room_)).empty(); polls++) {
            if (method_.events)
                sleep();
            if ((!method_.events && polls % kPollsForEachLook != 0) || Clock::now() < next_check)
                continue;
            connection_->check_open();
            next_check = Clock::now() + kQuietTime;
            if (Clock::now() - now_ > connection_->peer().timeout)
                throw Error("nothing has completed for {} s; see whether the link is up, or raise "
                            "--timeout",
                            connection_->peer().timeout.count());
        }
        now_ = Clock::now();
        for (const ibv_wc &completion : batch)
            complete(completion);
    }

    void drain() {
        while (under_way_ != 0)
            take_completions();
    }

    // No empty request is under way when it ends, so none holds a message up.
    void pause() {
        const Clock::time_point end = now_ + std::chrono::microseconds(method_.pause_us);
        for (Clock::duration trip{}; method_.warm && now_ + trip < end;) {
            const Clock::time_point start = now_;
            for (const Flow &flow : flows_)
                post_empty(flow.queue_pair, IBV_WR_RDMA_WRITE, flow.id + kUntimed);
            under_way_ += flows_.size();
            timings_.empty_requests += flows_.size();
            drain();
            trip = now_ - start;
        }
        if (method_.events)
            std::this_thread::sleep_until(end);
        while ((now_ = Clock::now()) < end) {
        }
    }

    Connection *connection_;
    Request request_;
    Method method_;
    std::vector<Flow> flows_;
    std::array<ibv_wc, 64> room_{};
    std::uint64_t under_way_ = 0;
    bool armed_ = false;
    Clock::time_point now_ = Clock::now(); // of the last completion, or the end of a pause
    Timings timings_;
};

} // namespace

void Timings::add(const Timings &other) {
    latency.add(other.latency);
    post.add(other.post);
    seconds += other.seconds;
    empty_requests += other.empty_requests;
}

Timings send_traffic(Connection &connection, const Method &method,
                     const std::function<void()> &warmed_up) {
    Traffic traffic(connection, method);
    traffic.run(kWarmUpMessages, kWarmUpTime);
    warmed_up();
    if (method.iterations != 0)
        return traffic.run(method.iterations, Clock::duration::max());
    return traffic.run(UINT64_MAX, std::chrono::ceil<Clock::duration>(
                                       std::chrono::duration<double>(method.seconds)));
}

// The best of several batches, since one may be interrupted.
double clock_overhead() {
    constexpr int kReadings = 200;
    Clock::duration best = Clock::duration::max();
    for (int batch = 0; batch < 20; batch++) {
        const Clock::time_point start = Clock::now();
        Clock::time_point end;
        for (int i = 0; i < kReadings; i++)
            end = Clock::now();
        best = std::min(best, end - start);
    }
    return static_cast<double>(nanoseconds(best)) / kReadings;
}

} // namespace strait::link
