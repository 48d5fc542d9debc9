#include "cli/access/home.h"

#include "cli/input/pin.h"
#include "emulator/hsm.h"
#include "emulator/settings/configuration.h"
#include "support/text.h"

#include <iostream>

namespace clhsm::cli {
namespace {

std::pair<const PinSource&, const std::string&> source_of(CK_USER_TYPE role, const Options& options) {
    if (role == CKU_SO) return {so_pin, options.so_pin_file};
    return {role == CKU_AUDIT ? auditor_pin : user_pin, options.pin_file};
}

} // namespace

Home::Home(const Options& options) : options_(options), path_(emulator::Hsm::home_from_environment()), store_(path_) {
    if (emulator::read_configuration(path_).client.servers.empty()) return;
    const std::string fact = "this verb works on the store in " + in_quotes(path_.string()) + ", not through a server";
    if (partitions().empty()) throw std::runtime_error(fact + "; run it on the primary");
    std::cerr << "clhsm: note: " << fact << '\n';
}

std::vector<StoredPartition> Home::partitions() {
    std::vector<StoredPartition> found;
    for (auto& [slot, record] : emulator::Store::Transaction(store_, emulator::Store::Access::read).partitions()) {
        if (!record.is_deleted) found.push_back({slot, std::move(record)});
    }
    return found;
}

StoredPartition Home::partition() {
    StoredPartition found = partition_even_if_damaged();
    if (found.record.is_damaged) // this throws, with the next step
        emulator::Store::Transaction(store_, emulator::Store::Access::read).partition(found.slot);
    return found;
}

StoredPartition Home::partition_named(const std::string& label) {
    const std::vector<StoredPartition> all = partitions();
    std::vector<client::Token> tokens;
    for (const StoredPartition& stored : all) {
        tokens.push_back({tokens.size(), stored.label(), {}});
        tokens.back().info.flags = CKF_TOKEN_INITIALIZED;
    }
    return all.at(client::choose_token(tokens, label).slot);
}

StoredPartition Home::partition_or_deleted() {
    std::optional<StoredPartition> deleted;
    bool is_live = false;
    for (auto& [slot, record] : emulator::Store::Transaction(store_, emulator::Store::Access::read).partitions()) {
        if (options_.partition.empty() || text_of(record.label) != options_.partition) continue;
        is_live = is_live || !record.is_deleted;
        deleted = {slot, std::move(record)};
    }
    return deleted && !is_live ? *deleted : partition();
}

emulator::Login Home::login(const StoredPartition& partition, CK_USER_TYPE role) {
    const Secret pin = read_pin_of(role, options_);
    try {
        return emulator::authenticate(store_, partition.slot, role, pin);
    } catch (const emulator::Error& error) {
        throw std::runtime_error("cannot log in as " + std::string(emulator::name_of_role(role).title) + ": " +
                                 error.what());
    }
}

Secret read_pin_of(CK_USER_TYPE role, const Options& options) {
    const auto [source, file] = source_of(role, options);
    return read_pin(source, file);
}

bool is_pin_given(CK_USER_TYPE role, const Options& options) {
    const auto [source, file] = source_of(role, options);
    return !file.empty() || !environment(source.variable).empty();
}

void check_partition_label(const std::string& label) {
    if (label.empty() || label.size() > sizeof CK_TOKEN_INFO::label || label != trim(label) ||
        !is_printable_utf8(label))
        throw std::runtime_error("a label needs 1 to 32 bytes of printable UTF-8, with no space at either end");
}

} // namespace clhsm::cli
