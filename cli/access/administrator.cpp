#include "cli/access/administrator.h"

#include "cli/input/pin.h"
#include "clients/token/module.h"
#include "emulator/hsm.h"
#include "emulator/settings/configuration.h"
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

Administrator::Administrator(const LoginOptions& options) : options_(options) {
    const std::filesystem::path home = emulator::Hsm::home_from_environment();
    hsm_ = admin::open_local(home);
    if (emulator::read_configuration(home).client.servers.empty()) return;
    const std::string fact =
        "this verb works on the store in " + in_quotes(hsm_->location()) + ", not through a server";
    if (partitions().empty()) throw std::runtime_error(fact + "; run it on the primary");
    std::cerr << "clhsm: note: " << fact << '\n';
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

void check_partition_label(const std::string& label) {
    if (label.empty() || label.size() > sizeof CK_TOKEN_INFO::label || label != trim(label) ||
        !is_printable_utf8(label))
        throw std::runtime_error("a label needs 1 to 32 bytes of printable UTF-8, with no space at either end");
}

} // namespace clhsm::cli
