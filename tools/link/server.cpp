// SPDX-License-Identifier: GPL-2.0
#include "link/server.hpp"

#include <poll.h>

#include <map>

#include "common/files.hpp"
#include "common/output.hpp"
#include "common/verbs.hpp"
#include "common/waiting.hpp"

namespace strait::link {
namespace {

using namespace std::chrono_literals;

enum ServerWork : std::uint8_t { kReceive, kGrant, kProbe };

// One queue pair. Its protection domain has only its own buffer, so no other key works.
class Session {
  public:
    Session(rdma_cm_id *id, const Request &request)
        : request_(request), domain_(create_domain(id->verbs)),
          buffer_(domain_.get(), request.bytes(), IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE),
          queue_(id->verbs, receives() + kSends),
          queue_pair_(try_queue_pair(id, domain_.get(), queue_, {kSends, receives(), 1, 1, 0})) {
        if (!queue_pair_)
            fail_to_pin("make a queue pair");
        while (request.operation == Operation::Send && posted_ < request.receives())
            add_receive();
        queue_.arm();
    }

    [[nodiscard]] Reply reply() const {
        return {Refusal::None, buffer_.remote_key(), buffer_.address()};
    }
    [[nodiscard]] int fd() const { return queue_.fd(); }
    [[nodiscard]] std::uint64_t bytes() const { return request_.bytes(); }

    void heard() {
        awaited_ = false;
        since_ = Clock::now();
    }

    // What has come before the arming fits in the queue, and the rest brings another event.
    void take_completions() {
        queue_.take_event();
        queue_.arm();
        std::array<ibv_wc, 64> room{};
        for (std::size_t taken = 0; taken < receives() + kSends; taken += room.size()) {
            const auto batch = queue_.poll(room);
            for (const ibv_wc &completion : batch)
                complete(completion);
            if (batch.size() < room.size())
                break;
        }
    }

    // READs and WRITEs pass us by, so only an answer to a request of ours shows a client alive.
    void check_alive(std::chrono::seconds timeout) {
        if (Clock::now() < since_ + (awaited_ ? timeout : timeout / 3))
            return;
        if (awaited_)
            throw Error("it has not answered for {} s", timeout.count());
        post_empty(queue_pair_->qp, IBV_WR_RDMA_WRITE, kProbe);
        awaited_ = true;
        since_ = Clock::now();
    }

  private:
    // A credit may be used before its own completion is here.
    static constexpr std::uint32_t kSends = 4 * kCreditsUnderWay;

    [[nodiscard]] std::uint32_t receives() const {
        return request_.operation == Operation::Send ? request_.receives() : 1;
    }

    void add_receive() {
        const ibv_sge slot = buffer_.part(request_.offset(posted_++), request_.size);
        post_receive(queue_pair_->qp, slot, kReceive);
    }

    void complete(const ibv_wc &completion) {
        // RDMA CM says why, or else the timeout does.
        if (completion.status == IBV_WC_WR_FLUSH_ERR)
            return;
        if (completion.status != IBV_WC_SUCCESS)
            throw Error("{}", ibv_wc_status_str(completion.status));
        if (completion.wr_id == kProbe)
            heard();
        if (completion.wr_id != kReceive)
            return;
        add_receive();
        if (posted_ % request_.credit() == 0)
            post_empty(queue_pair_->qp, IBV_WR_SEND, kGrant);
    }

    Request request_;
    Domain domain_;
    Buffer buffer_;
    CompletionQueue queue_;
    QueuePair queue_pair_;
    std::uint64_t posted_ = 0;
    bool awaited_ = true; // at first, to complete the connection
    Clock::time_point since_ = Clock::now();
};

class Server {
  public:
    explicit Server(ServerOptions options) : options_(std::move(options)) {
        if (options_.bind.empty()) {
            listen({"0.0.0.0", options_.port});
            if (present("/proc/net/if_inet6"))
                listen({"::", options_.port});
        } else if (const auto endpoint = parse_endpoint(options_.bind, options_.port, true)) {
            listen(*endpoint);
        } else {
            throw Error("'{}' is no address", printable(options_.bind));
        }
        print_text(fmt::format("listening on {}\n", join(addresses_, " and ")));
    }

    void turn() {
        std::vector<pollfd> wanted;
        wanted.reserve(clients_.size() + 1);
        for (const auto &[id, client] : clients_)
            wanted.push_back({client.session->fd(), POLLIN, 0});
        wanted.push_back({events_.fd(), POLLIN, 0});
        poll(wanted.data(), wanted.size(), clients_.empty() ? -1 : 500);

        auto ready = wanted.begin();
        for (auto client = clients_.begin(); client != clients_.end(); ++ready)
            client = attend(client->second, ready->revents != 0) ? std::next(client)
                                                                 : clients_.erase(client);
        if (const auto event = events_.next(0ms))
            handle(*event);
    }

  private:
    struct Client {
        Id id;
        std::unique_ptr<Session> session;
    };

    void listen(const Endpoint &endpoint) {
        rdma_cm_id *id = listeners_.emplace_back(events_.create_id()).get();
        int one_family = 1;
        rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_AFONLY, &one_family, sizeof one_family);
        sockaddr_storage address = socket_address(endpoint);
        if (rdma_bind_addr(id, reinterpret_cast<sockaddr *>(&address)) == 0 &&
            rdma_listen(id, 128) == 0)
            return addresses_.push_back(endpoint.name());
        // RDMA CM has the second for a wildcard address whose port somebody has.
        const bool wildcard = options_.bind.empty();
        if (errno == EADDRINUSE || (errno == EADDRNOTAVAIL && wildcard))
            throw Error("port {} is taken; choose another with --port", endpoint.port);
        if (errno == ENODEV || errno == EADDRNOTAVAIL)
            throw Error("no RDMA port of this machine has the address {}; see 'rdma link' and "
                        "'ip address'",
                        endpoint.address);
        throw SystemError("listen on " + endpoint.name(), errno);
    }

    // Returns whether it stays.
    [[nodiscard]] bool attend(const Client &client, bool has_completions) const try {
        if (has_completions)
            client.session->take_completions();
        client.session->check_alive(std::chrono::seconds(options_.timeout));
        return true;
    } catch (const Error &error) {
        remark(fmt::format("dropped {}: {}", peer_of(client.id.get()), error.what()));
        return false;
    }

    void handle(const Event &event) {
        const auto client = clients_.find(event.id);
        if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST)
            admit(Id(event.id), decode_request(event.data));
        else if (client != clients_.end() && event.type == RDMA_CM_EVENT_ESTABLISHED)
            client->second.session->heard();
        else if (client != clients_.end())
            clients_.erase(client);
        else if (event.type == RDMA_CM_EVENT_DEVICE_REMOVAL)
            throw Error("the adapter has been removed");
    }

    [[nodiscard]] Reply check_limits(const Request &request) const {
        std::uint64_t bytes = request.bytes();
        for (const auto &[id, client] : clients_)
            bytes += client.session->bytes();
        if (request.size > options_.max_size)
            return {Refusal::Size, 0, options_.max_size};
        if (request.depth > options_.max_depth)
            return {Refusal::Depth, 0, options_.max_depth};
        if (bytes > options_.max_memory)
            return {Refusal::Memory, 0, options_.max_memory};
        if (clients_.size() >= options_.max_queue_pairs)
            return {Refusal::Connections, 0, options_.max_queue_pairs};
        return {};
    }

    static std::unique_ptr<Session> accept(rdma_cm_id *id, const Request &request) {
        auto session = std::make_unique<Session>(id, request);
        const Packet packet = encode(session->reply());
        rdma_conn_param parameters{};
        parameters.private_data = packet.data();
        parameters.private_data_len = packet.size();
        parameters.responder_resources = RDMA_MAX_RESP_RES;
        if (rdma_accept(id, &parameters) != 0)
            throw SystemError("accept it", errno);
        return session;
    }

    void admit(Id id, const std::optional<Request> &request) {
        Reply reply = request ? check_limits(*request) : Reply{Refusal::Unreadable};
        std::string cause = "this server " + explain(reply);
        try {
            if (reply.refusal == Refusal::None) {
                auto session = accept(id.get(), *request);
                Client &client = clients_[id.get()];
                client = {std::move(id), std::move(session)};
                return;
            }
        } catch (const LockedMemoryError &error) {
            reply = {Refusal::LockedMemory, 0, error.limit()};
            cause = error.what();
        } catch (const Error &error) {
            reply = {Refusal::Adapter};
            cause = error.what();
        }
        remark(fmt::format("refused {}: {}", peer_of(id.get()), cause));
        const Packet packet = encode(reply);
        rdma_reject(id.get(), packet.data(), packet.size());
    }

    ServerOptions options_;
    EventChannel events_;
    std::vector<Id> listeners_;
    Words addresses_;
    std::map<rdma_cm_id *, Client> clients_;
};

} // namespace

void serve(const ServerOptions &options) {
    for (Server server(options);;)
        server.turn();
}

} // namespace strait::link
