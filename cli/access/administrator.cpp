#include "cli/access/administrator.h"

#include "cli/access/server.h"
#include "cli/input/pin.h"
#include "clients/token/module.h"
#include "emulator/hsm.h"
#include "network/trust/authority.h"
#include "support/text.h"

#include <iostream>

namespace clhsm::cli {
namespace {

using admin::PartitionInfo;

std::pair<const PinSource&, const std::string&> source_of(CK_USER_TYPE role, const LoginOptions& options) {
    if (role == CKU_SO) return {so_pin, options.so_pin_file};
    return {role == CKU_AUDIT ? auditor_pin : user_pin, options.pin_file};
}

} // namespace

bool is_for_administrator(const emulator::ClientSettings& settings) {
    return !settings.servers.empty() && !settings.servers.front().starts_with("unix:") &&
           !settings.certificate.empty() &&
           network::is_for_administrator(network::Credentials::read(settings.certificate).certificate);
}

Administrator::Administrator(const LoginOptions& options) : Administrator(options, client_settings()) {}

Administrator::Administrator(const LoginOptions& options, const emulator::ClientSettings& settings)
    : options_(options) {
    if (is_for_administrator(settings)) {
        std::unique_ptr<admin::RemoteAdministration> opened = open_server(settings, options);
        server_ = opened.get();
        hsm_ = std::move(opened);
        return;
    }
    hsm_ = admin::open_local(emulator::Hsm::home_from_environment());
    if (settings.servers.empty()) return;
    const std::string need =
        "through a server, this verb needs TCP and a certificate from `clhsm client issue --admin`";
    if (partitions().empty()) throw std::runtime_error(need + "; without one, run it on the primary's home");
    std::cerr << "clhsm: note: " << need << ", so it works on the store in " << in_quotes(hsm_->location()) << '\n';
}

void Administrator::approve() const {
    if (is_remote() && !options_.recovery_key_file.empty())
        server_->approve(read_recovery_key_file(options_.recovery_key_file, true));
}

std::vector<PartitionInfo> Administrator::partitions() const {
    std::vector<PartitionInfo> all = hsm_->partitions();
    std::erase_if(all, [](const PartitionInfo& one) { return one.is_deleted; });
    return all;
}

PartitionInfo Administrator::partition() const {
    PartitionInfo found = partition_even_if_damaged();
    hsm_->require_whole(found);
    return found;
}

PartitionInfo Administrator::partition_named(const std::string& label) const {
    const std::vector<PartitionInfo> all = partitions();
    std::vector<client::Token> tokens;
    for (const PartitionInfo& one : all) {
        tokens.push_back({tokens.size(), one.label, {}});
        tokens.back().info.flags = CKF_TOKEN_INITIALIZED;
    }
    return all.at(client::choose_token(tokens, label).slot);
}

PartitionInfo Administrator::partition_or_deleted() const {
    std::vector<PartitionInfo> named = hsm_->partitions();
    std::erase_if(
        named, [&](const PartitionInfo& one) { return options_.partition.empty() || one.label != options_.partition; });
    return !named.empty() && std::ranges::all_of(named, &PartitionInfo::is_deleted) ? named.back() : partition();
}

std::unique_ptr<admin::Login> Administrator::log_in(const PartitionInfo& partition, CK_USER_TYPE role,
                                                    ByteView pin) const try {
    return hsm_->log_in(partition, role, pin);
} catch (const emulator::Error& error) {
    throw std::runtime_error("cannot log in as " + std::string(emulator::name_of_role(role).title) + ": " +
                             error.what());
}

std::unique_ptr<admin::Login> Administrator::log_in(const PartitionInfo& partition, CK_USER_TYPE role) const {
    return log_in(partition, role, read_pin_of(role, options_));
}

Secret read_pin_of(CK_USER_TYPE role, const LoginOptions& options) {
    const auto [source, file] = source_of(role, options);
    return read_pin(source, file);
}

bool is_pin_given(CK_USER_TYPE role, const LoginOptions& options) {
    const auto [source, file] = source_of(role, options);
    return !file.empty() || !environment(source.variable).empty();
}

} // namespace clhsm::cli
