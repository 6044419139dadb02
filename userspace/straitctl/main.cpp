// SPDX-License-Identifier: GPL-2.0
// straitctl's command line. Documentation/man/straitctl.8 describes it.
#include <CLI/CLI.hpp>

#include "straitctl/connect.hpp"

namespace strait {
namespace {

class CommandLine {
  public:
    CommandLine() {
        app_.set_version_flag("--version", STRAIT_VERSION);
        app_.require_subcommand(0, 1);
        app_.fallthrough();
        app_.add_flag("--json", context_.json, "Print the result as JSON");
        app_.add_option("--config", context_.file, "The configuration file")->capture_default_str();
        add_exporting();
        add_access();
        add_applying();
        add_watching();
        add_connecting();
    }

    int run(int argc, char **argv) {
        try {
            app_.parse(argc, argv);
        } catch (const CLI::ParseError &error) {
            return app_.exit(error) == 0 ? 0 : 2;
        }
        return action_();
    }

  private:
    CLI::App *command(const std::string &name, const std::string &summary,
                      std::function<int()> action) {
        return app_.add_subcommand(name, summary)->callback([this, chosen = std::move(action)] {
            action_ = chosen;
        });
    }

    static void add_chap(CLI::App *app, Chap &chap) {
        CLI::Option *user = app->add_option("--chap-user", chap.user, "iSER: the CHAP name");
        user->needs(app->add_option("--chap-secret-file", chap.secret_file,
                                    "iSER: a file with the CHAP secret")
                        ->needs(user));
    }

    static void add_guards(CLI::App *app, Guards &guards) {
        app->add_flag("--force", guards.force,
                      "Even if it does harm, such as ending an initiator's I/O");
        app->add_flag("--dry-run", guards.dry_run, "Only print the plan");
    }

    void add_terms(CLI::App *app) {
        app->add_option("--lun", export_.lun, "The number that these initiators see it as")
            ->check(CLI::Range(0U, kHighestLun));
        app->add_flag("--read-only", export_.read_only, "These initiators cannot write");
        add_sessions(app, export_.sessions, "Allow each initiator this many sessions");
        add_chap(app, export_.chap);
        add_guards(app, export_.guards);
    }

    static void add_sessions(CLI::App *app, unsigned &sessions, const std::string &summary) {
        app->add_option("--sessions", sessions, summary)->check(CLI::Range(1U, kMostSessions));
    }

    void add_exporting() {
        CLI::App *app = command("export", "Export a disk, and save that",
                                [this] { return run_export(context_, export_); });
        app->add_option("device", export_.device, "A block device, a file, or the name of a disk")
            ->required();
        app->add_flag("--srp", export_.srp, "Over SRP");
        app->add_flag("--iser", export_.iser, "Over iSER");
        app->add_option("--allow", export_.allow,
                        "Hosts, groups, or initiators as 'straitctl id' prints them")
            ->required();
        app->add_option("--name", export_.name, "The disk's name (default: the device's)");
        app->add_option("--serial", export_.serial,
                        "Its serial number (default: the one that it had, or a random one)");
        CLI::Option *size =
            app->add_option("--size", export_.size, "Make a file of this size, such as 100G");
        app->add_flag("--ramdisk", export_.ramdisk, "Make a ramdisk of that name and --size")
            ->needs(size);
        app->add_option("--port", export_.ports, "SRP: on these ports (default: all)");
        app->add_option("--address", export_.addresses,
                        "iSER: on these addresses (default: 0.0.0.0)");
        app->add_option("--target", export_.target, "iSER: the target's name");
        add_terms(app);

        app = command("unexport", "Undo the exports of a disk",
                      [this] { return run_unexport(context_, export_); });
        app->add_option("disk", export_.device, "Its name or its device")->required();
        add_guards(app, export_.guards);

        app = command("grow", "Grow a file that is exported",
                      [this] { return run_grow(context_, export_); });
        app->add_option("disk", export_.device, "Its name or its file")->required();
        app->add_option("--size", export_.size,
                        "Such as 200G or +10G (default: the file's length)");
        add_guards(app, export_.guards);
    }

    void add_access() {
        const std::string who = "A host, a group, or an initiator";
        CLI::App *app =
            command("allow", "Give a host a disk, or make that read-only or writable", [this] {
                export_.changes_access = true;
                return run_export(context_, export_);
            });
        app->add_option("who", export_.allow, who)
            ->required()
            ->expected(1)
            ->allow_extra_args(false);
        app->add_option("disk", export_.device, "Its name or its device")->required();
        add_terms(app);

        app = command("revoke", "Take disks away from a host",
                      [this] { return run_revoke(context_, host_); });
        app->add_option("who", host_.name, who)->required();
        app->add_option("disk", host_.disks, "Only these");
        add_guards(app, host_.guards);

        app =
            command("kick", "End a host's sessions", [this] { return run_kick(context_, host_); });
        app->add_option("who", host_.name, who)->required();
        app->add_flag("--dry-run", host_.guards.dry_run, "Only list them");

        app = command("host", "List hosts, or name one and group it",
                      [this] { return run_host(context_, host_); });
        CLI::Option *name = app->add_option("name", host_.name, "The host's");
        CLI::Option *names =
            app->add_option("initiator", host_.initiators, "What 'straitctl id' prints there");
        CLI::Option *groups =
            app->add_option("--group", host_.groups, "Join these, and get their disks")
                ->needs(name);
        CLI::Option *leave =
            app->add_option("--leave", host_.leave, "Leave these groups")->needs(name);
        app->add_flag("--remove", host_.remove, "Revoke all, and forget the name")
            ->needs(name)
            ->excludes(names, groups, leave);
        add_guards(app, host_.guards);
    }

    void add_applying() {
        CLI::App *app = command("apply", "Make the running target match a file",
                                [this] { return run_apply(context_, apply_); });
        app->add_option("file", context_.file, "In place of the configuration file");
        add_guards(app, apply_.guards);
        app->add_flag("--wait", apply_.wait,
                      "Apply what is possible now, and the rest as it appears");

        app = command("stop", "Take down all that the file has brought up",
                      [this] { return run_stop(context_, apply_.guards); });
        add_guards(app, apply_.guards);

        app = command("alua", "List the ALUA groups, or switch their state",
                      [this] { return run_alua(context_, alua_); });
        app->add_option("state", alua_.state,
                        "active, non_optimized, standby, unavailable or transitioning");
        app->add_option("disk", alua_.disks, "Only these (default: the file's)");
        app->add_option("--group", alua_.group, "This group, and not the one that has the LUNs");
        app->add_option("--timeout", alua_.timeout, "Seconds to wait for commands that have begun")
            ->check(CLI::Range(1, 3600));
        add_guards(app, alua_.guards);

        const std::string output = "Write a private file, with the secrets";
        command("dump", "Print the running target as a file for apply", [this] {
            return run_dump(context_, convert_);
        })->add_option("-o,--output", convert_.output, output);

        app = command("import", "Convert the configuration of targetcli, SCST or tgt",
                      [this] { return run_import(context_, convert_); });
        app->add_option("file", convert_.input,
                        "A saveconfig.json, scst.conf or targets.conf (default: targetcli's)");
        app->add_option("-o,--output", convert_.output, output);
        app->add_flag("--partial", convert_.partial, "Leave out what cannot be converted");
    }

    void add_watching() {
        command("status", "Show ports, exports, sessions and refused logins (the default)",
                action_);
        command("doctor", "Look for common faults", [this] { return run_doctor(context_); });
        command("metrics", "Print metrics for Prometheus", [this] {
            return run_metrics(context_, convert_.output);
        })->add_option("-o,--output", convert_.output, "Replace this file with them");
        CLI::App *app = command("top", "Show each channel's and LUN's rates",
                                [this] { return run_top(context_, top_); });
        app->add_option("--interval", top_.interval, "Seconds between readings")
            ->check(CLI::Range(0.1, 3600.0));
        app->add_option("--count", top_.count, "End after so many")
            ->check(CLI::Range(1, INT32_MAX));
    }

    void add_choice_of_target(CLI::App *app) {
        app->add_flag("--srp", connect_.srp, "Over SRP");
        app->add_flag("--iser", connect_.iser, "Over iSER");
        app->add_option("--guid", connect_.guid, "SRP: the target's service GUID");
        app->add_option("--target", connect_.target, "iSER: the target's name");
        app->add_option("--timeout", connect_.timeout, "Seconds to wait for a login or a disk")
            ->check(CLI::Range(1, 3600));
    }

    void add_connecting() {
        CLI::App *app = command("connect", "On an initiator: log in, and print the disks",
                                [this] { return run_connect(context_, connect_); });
        app->add_option("host", connect_.host, "A name or address with an optional port, or a GID")
            ->required();
        add_choice_of_target(app);
        add_sessions(app, connect_.sessions, "How many sessions");
        app->add_option("--channels", connect_.channels, "SRP: channels in each session")
            ->check(CLI::Range(1U, kMostChannels));
        app->add_option("--port", connect_.port,
                        "SRP on InfiniBand: the local port, such as mlx5_0/1");
        app->add_option("--pkey", connect_.pkey, "SRP on InfiniBand: the partition")
            ->capture_default_str();
        app->add_option("--tos", connect_.tos, "The type of service of the local port")
            ->check(CLI::Range(0, 255));
        app->add_flag("--persist", connect_.persist, "Log in again after every boot and outage");
        add_chap(app, connect_.chap);
        app->add_flag("--force", connect_.force,
                      "iSER: replace a session that has an old secret, even if a disk is in use");

        app = command("disconnect", "On an initiator: log out",
                      [this] { return run_disconnect(context_, connect_); });
        app->add_option("host", connect_.host, "As it was given to connect");
        add_choice_of_target(app);
        app->add_flag("--all", connect_.all, "Every SRP and iSER session");
        app->add_flag("--force", connect_.force, "Even if a disk is in use");

        command("reconnect", "On an initiator: log in to what --persist has saved", [this] {
            return run_reconnect(context_, watch_);
        })->add_flag("--watch", watch_, "Whenever a session is missing, until it is stopped");

        app = command("rescan", "On an initiator: find new, grown and removed LUNs",
                      [this] { return run_rescan(context_, connect_); });
        app->add_option("host", connect_.host, "Only this one, as it was given to connect");
        add_choice_of_target(app);

        add_sessions(command("id", "On an initiator: print the names to allow",
                             [this] { return run_id(context_, connect_.sessions); }),
                     connect_.sessions, "For this many SRP sessions");
    }

    CLI::App app_{"Sets up and watches Strait, the SRP and iSER target.", "straitctl"};
    Context context_;
    ExportOptions export_;
    ApplyOptions apply_;
    HostOptions host_;
    AluaOptions alua_;
    bool watch_ = false;
    ConvertOptions convert_;
    TopOptions top_;
    ConnectOptions connect_;
    std::function<int()> action_ = [this] { return run_status(context_); };
};

} // namespace
} // namespace strait

int main(int argc, char **argv) try {
    return strait::CommandLine().run(argc, argv);
} catch (const std::exception &error) {
    std::cerr << "straitctl: " << strait::printable(error.what()) << '\n';
    return 1;
}
