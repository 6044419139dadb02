// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/agent.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "bench/agent/counters.hpp"
#include "bench/agent/functions.hpp"
#include "bench/agent/initiators.hpp"
#include "bench/agent/ports.hpp"
#include "bench/agent/profile.hpp"
#include "bench/agent/queues.hpp"
#include "bench/agent/targets.hpp"
#include "bench/agent/usage.hpp"
#include "bench/protocol.hpp"

namespace strait::bench {
namespace {

constexpr std::uint64_t kTaintedByOops = 1U << 7U;
// As text in JSON, it must still fit a line.
constexpr std::size_t kLongestReport = std::size_t{48} << 20U;
const fs::path kNotes = "/run/strait-bench";

std::string fio_address(const std::string &address, unsigned port) {
    return fmt::format("{}:{},{}", Endpoint{address}.is_ipv6() ? "ip6" : "ip", address, port);
}

bool is_listening(unsigned port) {
    const std::string entry = fmt::format(":{:04X} 00000000", port);
    return std::ranges::any_of(
        Words{"/proc/net/tcp", "/proc/net/tcp6"}, [&](const fs::path &table) {
            return present(table) && read_file(table).find(entry) != std::string::npos;
        });
}

// The one that was installed with us, wherever that is.
std::string link_program() {
    const fs::path sibling = fs::read_symlink("/proc/self/exe").parent_path() / "strait-link";
    return present(sibling) ? sibling.string() : "strait-link";
}

class Agent {
  public:
    void serve_requests() {
        if (!lines_.send(std::string(kGreeting) + STRAIT_VERSION))
            return;
        // It must not wake up by itself: that would be measured.
        while (const auto line = lines_.receive(check_signals, -1)) {
            const std::string reply = format_json(answer(Json::parse(*line)));
            // A virtual serial port would keep the reply waiting for the next caller.
            if (lines_.hung_up() || !lines_.send(reply))
                return;
        }
    }

    void clear_up() {
        profiler_.reset();
        if (undo_)
            undo_->take_back();
        storage_.reset();
    }

  private:
    using Operation = Json (Agent::*)(const Json &);

    Json answer(const Json &request) {
        static const std::map<std::string, Operation> operations{
            {"begin", &Agent::begin},
            {"port", &Agent::port},
            {"route", &Agent::route},
            {"serve", &Agent::serve_disk},
            {"attach", &Agent::attach_disks},
            {"fio server", &Agent::start_fio_server},
            {"fio", &Agent::run_fio},
            {"prepare disks", &Agent::prepare_disks},
            {"served", &Agent::served},
            {"builds", &Agent::builds},
            {"open window", &Agent::open_window},
            {"close window", &Agent::close_window},
            {"start profile", &Agent::start_profile},
            {"end profile", &Agent::end_profile},
            {"link server", &Agent::start_link_server},
            {"link", &Agent::measure_link},
            {"functions", &Agent::functions},
            {"oops", &Agent::oops},
            {"clear up", &Agent::tear_down}};
        Json reply{{"id", request.at("id")}};
        try {
            Json result = (this->*operations.at(request.at("op")))(request);
            reply["result"] = std::move(result);
        } catch (const Interrupted &) {
            throw;
        } catch (const std::exception &error) {
            reply["error"] = error.what();
        }
        return reply;
    }

    // A host can have several roles, but each only once.
    Json begin(const Json &request) {
        if (geteuid() != 0)
            throw Error("strait-bench needs to be root here; log in as root, or say 'sudo = true'");
        folder_ = kNotes / fs::path(request.at("role").get<std::string>()).filename();
        fs::create_directories(folder_);
        lock_.emplace(open(folder_.c_str(), O_RDONLY | O_CLOEXEC));
        if (!wait_until([this] { return flock(lock_->get(), LOCK_EX | LOCK_NB) == 0; },
                        Seconds(10)))
            throw Error("another strait-bench is using this host");
        undo_.emplace(folder_ / "undo");

        HostFacts facts = describe_host(Machine());
        if (request.at("role") != "target")
            facts.system["fio"] = split(output_of({"fio", "--version"}, watch_), '\n').at(0);
        return facts;
    }

    static Json describe(const AddressedPort &found) {
        return {{"name", found.port.name()},
                {"address", found.address},
                {"guid", fmt::format("{:016x}", found.port.gid.low)}};
    }

    // NOLINTBEGIN(readability-convert-member-functions-to-static): all go into one table
    Json port(const Json &request) { return describe(find_port(request.at("port"))); }
    Json route(const Json &request) { return describe(find_port_towards(request.at("address"))); }

    Json builds(const Json & /*request*/) { return build_ids(kMachine); }

    // The kernel's log if it has had one, or else "".
    Json oops(const Json & /*request*/) {
        return (read_number("/proc/sys/kernel/tainted") & kTaintedByOops) != 0 ? kernel_log() + "\n"
                                                                               : "";
    }
    // NOLINTEND(readability-convert-member-functions-to-static)

    Json serve_disk(const Json &request) {
        served_ = decode_export(request.at("export"));
        if (served_.setup.kind().fabric != Fabric::Existing)
            kMachine.mount_configfs();
        load_driver(served_.setup, undo_.value());
        storage_.emplace(make_storage(served_, *undo_, watch_));
        return serve(served_, *storage_, *undo_, watch_);
    }

    Json served(const Json & /*request*/) {
        return count_served(served_, storage_.value(), watch_);
    }

    Json functions(const Json &request) {
        std::string functions =
            kernel_functions(read_file("/proc/kallsyms", std::size_t{256} << 20U));
        if (request.at("daemon"))
            functions += daemon_files(
                read_file(fmt::format("/proc/{}/maps", undo_.value().last_started().pid())));
        return functions;
    }

    [[nodiscard]] bool is_local() const { return attached_.setup.kind().fabric == Fabric::Local; }

    Json attach_disks(const Json &request) {
        attached_ = decode_export(request.at("export"));
        Words paths;
        if (is_local())
            paths = {storage_.value().path};
        else
            disks_ = attach(attached_, request.at("initiator"), undo_.value(), watch_);
        for (const std::string &disk : disks_)
            paths.push_back("/dev/" + disk);
        const Descriptor first(open(paths.at(0).c_str(), O_RDONLY | O_CLOEXEC));
        const off_t bytes = first ? lseek(first.get(), 0, SEEK_END) : -1;
        if (bytes < 0)
            throw SystemError("open " + paths[0], errno);
        return {{"disks", paths}, {"bytes", bytes}};
    }

    Json start_fio_server(const Json &request) {
        const unsigned number = request.at("port");
        std::string address = fio_address(request.at("address"), number);
        if (is_listening(number))
            throw Error("TCP port {} is taken; choose another first_port", number);
        undo_.value().start({"fio", "--server=" + address}).await_ready([&] {
            return is_listening(number);
        });
        return address;
    }

    // Each job has a "text", and a "server" unless it is the only one.
    Json run_fio(const Json &request) {
        const fs::path output = folder_ / "fio.json";
        Words command{"fio", "--output-format=json+", "--eta=never", "--output=" + output.string()};
        if (request.at("read_only"))
            command.emplace_back("--readonly");
        for (const Json &job : request.at("jobs")) {
            const fs::path file = folder_ / fmt::format("{}.fio", command.size());
            StagedFile(file, job.at("text").get<std::string>(), kPrivate).commit();
            if (job.contains("server"))
                command.push_back("--client=" + job["server"].get<std::string>());
            command.push_back(file);
        }
        output_of(command, watch_);
        return read_file(output, kLongestReport);
    }

    // Before each run of fio, since the name of a disk that has gone may be another's by now, and
    // udev sets the scheduler again whenever a writer closes one. Returns queue_depth().
    Json prepare_disks(const Json &request) {
        const Words ours = is_local() ? Words() : disks_of(attached_);
        for (const std::string &disk : disks_)
            if (std::ranges::count(ours, disk) == 0)
                throw Error("the disk {} has gone", disk);
        if (request.at("writes") && attached_.setup.kind().fabric == Fabric::Existing)
            check_unused(ours);

        const Words queues =
            is_local() ? Words{disk_name(storage_.value().path)} : queues_of(attached_);
        stop_merging(queues, undo_.value());
        return queue_depth(queues, request.at("jobs"));
    }

    Json open_window(const Json & /*request*/) {
        opening_ = take_sample(Machine(), true);
        return nullptr;
    }

    Json close_window(const Json &request) {
        return usage_between(opening_, take_sample(Machine(), false), request.at("ios"));
    }

    Json start_profile(const Json & /*request*/) {
        profiler_.emplace(folder_ / "perf.data");
        return nullptr;
    }

    Json end_profile(const Json & /*request*/) {
        Json stacks = profiler_.value().finish(watch_);
        profiler_.reset();
        return stacks;
    }

    Json start_link_server(const Json &request) {
        Child &server =
            undo_.value().start({link_program(), "serve", "--bind", request.at("address"), "--port",
                                 request.at("port").dump()});
        server.await_ready([&] { return server.log().find("listening") != std::string::npos; });
        return nullptr;
    }

    Json measure_link(const Json &request) {
        Words command = request.at("options");
        command.insert(command.begin(), {link_program(), request.at("address"), "--json", "--port",
                                         request.at("port").dump()});
        for (const std::string &line : split(output_of(command, watch_), '\n'))
            if (line.starts_with('{'))
                return Json::parse(line).at("results");
        throw Error("strait-link has printed no result");
    }

    Json tear_down(const Json & /*request*/) {
        clear_up();
        disks_.clear();
        return nullptr;
    }

    Lines lines_{STDIN_FILENO, STDOUT_FILENO};
    Watch watch_ = [this] {
        check_signals();
        if (lines_.pending())
            throw Error("cancelled");
    };
    fs::path folder_;
    std::optional<Descriptor> lock_;
    std::optional<Undo> undo_;
    std::optional<Storage> storage_;
    Export served_;
    Export attached_;
    Words disks_;
    Sample opening_;
    std::optional<Profiler> profiler_;
};

} // namespace

int run_agent() {
    // A session that ssh starts may lack the folders of iscsiadm and tgtd.
    const char *path = std::getenv("PATH");
    setenv("PATH", fmt::format("{}:/usr/sbin:/sbin", path != nullptr ? path : "/usr/bin").c_str(),
           1);
    catch_signals();
    Agent agent;
    try {
        agent.serve_requests();
    } catch (const std::exception &error) {
        remark(error.what());
    }
    agent.clear_up();
    return 0;
}

} // namespace strait::bench
