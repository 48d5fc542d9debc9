#include "administration/local/server_files.h"

#include "network/trust/authority.h"
#include "network/trust/group_record.h"
#include "support/whole_file.h"

namespace clhsm::admin {
namespace {

std::array<std::filesystem::path, 5> server_files_in(const std::filesystem::path& home) {
    return {network::authority_file(home), network::member_file(home), network::registry_file(home),
            network::group_file(home), home / "clhsm.toml"};
}

// A client must not get another partition that now has the number of its own.
void write_clients(const std::filesystem::path& home, ByteView text, const std::map<CK_SLOT_ID, CK_SLOT_ID>& slots) {
    network::Registry registry = network::parse_registry(std::string(text_of(text)));
    for (network::Registration& client : registry.clients) {
        for (const std::uint64_t slot : std::exchange(client.slots, {})) {
            if (const auto found = slots.find(slot); found != slots.end()) client.slots.insert(found->second);
        }
    }
    network::write_registry(home, registry);
}

// This is another home than the one that was backed up, so it must ask the members before it serves.
void write_group(const std::filesystem::path& home, ByteView text) {
    network::GroupRecord record = network::parse_group_record(text_of(text));
    record.id.clear();
    record.lease_end = 0;
    record.was_told_to_promote = false;
    for (auto& entry : record.members) entry.second.is_excused = false;
    network::write_group_record(home, record);
}

} // namespace

std::string member_name_of(const std::filesystem::path& home) {
    return network::name_in(read_text_if_present(network::member_file(home), std::size_t{1} << 18));
}

emulator::Backup::Files read_server_files(const std::filesystem::path& home) {
    constexpr std::size_t longest = std::size_t{1} << 22;
    emulator::Backup::Files files;
    for (const std::filesystem::path& path : server_files_in(home)) {
        if (std::filesystem::exists(path)) files[path.filename()] = read_text_file(path, longest);
    }
    return files;
}

RestoredFiles restore_server_files(const std::filesystem::path& home, const emulator::Backup::Files& files,
                                   const std::map<CK_SLOT_ID, CK_SLOT_ID>& slots) {
    RestoredFiles restored;
    if (files.empty()) return restored;
    const emulator::Backup::Files present = read_server_files(home);
    for (const std::string name : {network::authority_file(home).filename(), network::member_file(home).filename()}) {
        if (present.contains(name) && (!files.contains(name) || files.at(name) != present.at(name)))
            return {{}, {}, name};
    }
    for (const std::filesystem::path& path : server_files_in(home)) {
        const auto saved = files.find(path.filename());
        if (saved == files.end() || present.contains(saved->first)) continue;
        if (path == network::registry_file(home)) {
            write_clients(home, saved->second, slots);
            restored.client_list = saved->first;
        } else if (path == network::group_file(home)) {
            write_group(home, saved->second);
        } else {
            write_whole_file(path, saved->second, IfPresent::refuse);
        }
        restored.names.push_back(saved->first);
    }
    return restored;
}

} // namespace clhsm::admin
