#include "network/server/group/holdings.h"

#include "emulator/replication/mirror.h"
#include "network/server/log.h"
#include "support/folder_lock.h"
#include "support/whole_file.h"

namespace clhsm::server {
namespace {

bool has_change(const network::Registry& registry, std::uint64_t change) {
    return std::ranges::find(registry.changes, change) != registry.changes.end();
}

} // namespace

std::string pack_tips(const Tips& tips) {
    emulator::FieldWriter fields;
    for (const auto& [slot, state] : tips) fields.number(slot).number(state);
    return std::string(text_of(fields.result()));
}

Tips unpack_tips(std::string_view packed) {
    Tips tips;
    emulator::FieldReader fields(bytes_of(packed));
    for (std::size_t left = packed.size() / (2 * sizeof(std::uint64_t)); left > 0; left--) {
        std::uint64_t& state = tips[fields.number()];
        state = fields.number();
    }
    return tips;
}

Holdings::Look Holdings::look() {
    const std::lock_guard reading(reading_);
    accounts_.reload_or_log();
    const std::shared_ptr<const Accounts::List> list = accounts_.list();
    const std::uint64_t stamp = store_.stamp();
    if (stamp == stamp_ && list == last_.list) return last_;

    emulator::Store::Transaction transaction(store_, emulator::Store::Access::read);
    const auto records = transaction.partitions();
    const std::lock_guard lock(mutex_);
    Look now{{}, {}, list};
    emulator::FieldWriter fields;
    std::erase_if(histories_, [&](const auto& entry) { return !records.contains(entry.first); });
    for (const auto& [slot, record] : records) {
        emulator::History& history = histories_[slot];
        history.catch_up(transaction, slot);
        if (const auto latest = history.latest()) now.tips[slot] = *latest;
        fields.number(slot).bytes(record.shared_state());
    }
    if (!list->registry.changes.empty()) now.tips[network::registry_slot] = list->registry.changes.back();
    now.state = text_of(emulator::digest_of({fields.text(pack_tips(now.tips)).text(list->text).result()}));
    stamp_ = stamp;
    return last_ = now;
}

Tips Holdings::tips() {
    const std::lock_guard lock(mutex_);
    return last_.tips;
}

bool Holdings::has_had(const Tips& tips) {
    const std::lock_guard lock(mutex_);
    return std::ranges::all_of(tips, [&](const auto& tip) {
        if (tip.first == network::registry_slot) return has_change(last_.list->registry, tip.second);
        const auto found = histories_.find(tip.first);
        return found != histories_.end() && found->second.place_of(tip.second) != 0;
    });
}

Bytes Holdings::save(const Tips& theirs) {
    std::map<CK_SLOT_ID, std::uint64_t> places;
    {
        const std::lock_guard lock(mutex_);
        for (const auto& [slot, history] : histories_) {
            if (theirs.contains(slot)) places[slot] = history.place_of(theirs.at(slot));
        }
    }
    const auto pass_over = [](CK_SLOT_ID slot, const emulator::Error& error) {
        log(Level::error, "partition-damaged", {{"slot", std::to_string(slot)}, {"reason", error.what()}});
    };
    return save_partitions(store_, {std::nullopt, pass_over, [&](CK_SLOT_ID slot) { return places[slot]; }});
}

void Holdings::take_clients(const std::string& text) {
    const network::Registry theirs = network::parse_registry(text);
    accounts_.reload();
    if (text == accounts_.list()->text) return;
    const FolderLock turn(store_.home(), FolderLock::Patience::give_up);
    if (!turn.is_held()) throw std::runtime_error("another process has the home locked");
    accounts_.reload();
    const std::vector<std::uint64_t> own = accounts_.list()->registry.changes;
    if (!own.empty() && !has_change(theirs, own.back()))
        throw std::runtime_error("clients.json has changes that the source has never had, and is left as it is");
    write_whole_file(network::registry_file(store_.home()), bytes_of(text), IfPresent::replace);
    accounts_.reload();
}

// Revocations come first, and what cannot be taken does not hold up the rest.
std::string Holdings::take(const v1::StatePiece& whole, const Tips* only_newer) {
    std::string faults;
    const auto attempt = [&](std::uint64_t slot, const auto& step) {
        if (only_newer != nullptr && (!only_newer->contains(slot) || has_had({{slot, only_newer->at(slot)}}))) return;
        try {
            step();
        } catch (const std::runtime_error& error) {
            append_item(faults, "; ", error.what());
        }
    };
    attempt(network::registry_slot, [&] { take_clients(whole.clients()); });
    if (whole.format() > emulator::backup_format_version)
        return "the source is of a later version; upgrade this member";
    for (const emulator::SavedPartition& saved :
         emulator::read_saved_partitions(bytes_of(whole.partitions()), whole.format())) {
        attempt(saved.slot, [&] {
            if (mirror_partition(store_, saved))
                log(Level::info, "synchronised", {{"slot", std::to_string(saved.slot)}});
        });
    }
    return faults;
}

} // namespace clhsm::server
