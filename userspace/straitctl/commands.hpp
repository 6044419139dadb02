// SPDX-License-Identifier: GPL-2.0
// What each subcommand takes. Each prints its result and returns the exit status.
#pragma once

#include "common/machine.hpp"
#include "straitctl/config.hpp"

namespace strait {

struct Context {
    Machine machine;
    std::string file = kDefaultConfig;
    bool json = false;
};

// Of every command that changes the target.
struct Guards {
    bool dry_run = false;
    bool force = false;
};

struct ApplyOptions {
    Guards guards;
    bool wait = false;
};
int run_apply(const Context &context, const ApplyOptions &options);
int run_stop(const Context &context, const Guards &guards);

struct AluaOptions {
    std::string state; // "" to list them
    Words disks;
    std::string group;
    unsigned timeout = 60;
    Guards guards;
};
int run_alua(const Context &context, const AluaOptions &options);

struct ConvertOptions {
    std::string input; // "" for what targetcli has saved
    std::string output;
    bool partial = false;
};
int run_dump(const Context &context, const ConvertOptions &options);
int run_import(const Context &context, const ConvertOptions &options);

struct Chap {
    std::string user;
    std::string secret_file;
};
// Its first line.
std::string read_secret(const Chap &chap);

struct ExportOptions {
    std::string device;
    std::string name;
    std::string serial;
    std::string size;
    bool ramdisk = false;
    std::optional<unsigned> lun;
    bool srp = false;
    bool iser = false;
    Words allow;
    Words ports;
    Words addresses;
    std::string target;
    unsigned sessions = 1;
    bool read_only = false;
    bool changes_access = false; // as `allow` does, at the targets that have the disk
    Chap chap;
    Guards guards;
};
int run_export(const Context &context, const ExportOptions &options);
int run_unexport(const Context &context, const ExportOptions &options);
int run_grow(const Context &context, const ExportOptions &options);

struct HostOptions {
    std::string name;
    Words initiators;
    Words groups;
    Words leave;
    bool remove = false;
    Words disks;
    Guards guards;
};
int run_host(const Context &context, const HostOptions &options);
int run_revoke(const Context &context, const HostOptions &options);
int run_kick(const Context &context, const HostOptions &options);

struct ConnectOptions {
    std::string host;
    bool srp = false;
    bool iser = false;
    std::string guid;
    std::string target;
    std::string port;
    std::string pkey = "ffff";
    unsigned sessions = 1;
    unsigned channels = 0; // the initiator's choice
    int tos = -1;          // the port's default
    unsigned timeout = 30;
    Chap chap;
    bool persist = false;
    bool all = false;
    bool force = false;
};
int run_connect(const Context &context, const ConnectOptions &options);
int run_disconnect(const Context &context, const ConnectOptions &options);
int run_reconnect(const Context &context, bool watch);
int run_rescan(const Context &context, const ConnectOptions &options);
int run_id(const Context &context, unsigned sessions);

int run_status(const Context &context);
int run_doctor(const Context &context);
int run_metrics(const Context &context, const std::string &output);

struct TopOptions {
    double interval = 1;
    unsigned count = 0; // for ever
};
int run_top(const Context &context, const TopOptions &options);

} // namespace strait
