#include "host/backends/tabled_verifying.h"

#include "host/operations/ecdsa.h"
#include "host/operations/key_table.h"

namespace clhsm::host {
namespace {

// Enough to share an inversion, while their tables still fit in a core's cache.
constexpr std::size_t tabled_at_once = 64;

// Some of a batch's items, copied into columns of their own.
class Selection {
public:
    explicit Selection(std::size_t key_room, std::size_t most) : rooms_{key_room, scalar_size, signature_size} {
        for (std::size_t column = 0; column < rooms_.size(); column++) bytes_[column].reserve(most * rooms_[column]);
    }

    std::size_t count() const { return origins_.size(); }

    void add(std::size_t origin, ByteView key, const Inputs& inputs) {
        const std::array parts{key, inputs[1].first(std::min(inputs[1].size(), scalar_size)), inputs[2]};
        for (std::size_t column = 0; column < parts.size(); column++) {
            bytes_[column].insert(bytes_[column].end(), parts[column].begin(), parts[column].end());
            bytes_[column].resize((count() + 1) * rooms_[column]);
            lengths_[column].push_back(static_cast<std::uint32_t>(parts[column].size()));
        }
        origins_.push_back(origin);
    }

    // Calls settle(origin, status) for each, and is then empty.
    template <class Settle>
    void run(const Operation& operation, const RunOnThread& run, const Settle& settle) {
        if (origins_.empty()) return;
        std::vector<std::uint32_t> statuses(count(), static_cast<std::uint32_t>(Status::bad_signature));
        Batch batch{&operation, count(), {}, {}, statuses.data()};
        for (std::size_t column = 0; column < rooms_.size(); column++)
            batch.inputs[column] = {{bytes_[column], rooms_[column]}, lengths_[column].data()};
        run(batch, count() * divide_up(rooms_[0], 1 + 2 * scalar_size));
        for (std::size_t item = 0; item < count(); item++) settle(origins_[item], static_cast<Status>(statuses[item]));
        for (Bytes& column : bytes_) column.clear();
        for (auto& column : lengths_) column.clear();
        origins_.clear();
    }

private:
    std::array<std::size_t, 3> rooms_;
    std::array<Bytes, 3> bytes_;
    std::array<std::vector<std::uint32_t>, 3> lengths_;
    std::vector<std::size_t> origins_;
};

} // namespace

void verify_with_tables(const Batch& batch, Range range, KeyTables& tables, const RunOnThread& run) {
    std::vector<std::pair<std::size_t, Inputs>> items;
    std::vector<ByteView> keys;
    AdmittedItem admitted;
    for (std::size_t index = range.begin; index < range.end; index++) {
        if (!admit_item(batch, 3, index, admitted)) continue;
        items.emplace_back(index, admitted.inputs);
        keys.push_back(admitted.inputs[0]);
    }

    const std::vector<KeyTables::Table> found = tables.find(keys);
    const auto settle = [&](std::size_t item, Status status) { batch.settle(items[item].first, status, 0); };
    const auto known = items.size() - static_cast<std::size_t>(std::count(found.begin(), found.end(), nullptr));
    Selection tabled(key_table_size, std::min(known, tabled_at_once));
    Selection plain(1 + 2 * scalar_size, items.size() - known);
    for (std::size_t item = 0; item < items.size(); item++) {
        (found[item] ? tabled : plain).add(item, found[item] ? *found[item] : keys[item], items[item].second);
        if (tabled.count() == tabled_at_once) tabled.run(TabledVerify(), run, settle);
    }
    tabled.run(TabledVerify(), run, settle);

    // Only a good signature counts, so forgeries cannot make it build tables.
    std::vector<ByteView> successes;
    plain.run(*batch.operation, run, [&](std::size_t item, Status status) {
        settle(item, status);
        if (status == Status::ok) successes.push_back(keys[item]);
    });
    // A small batch is in a hurry, and waits for one table at most.
    for (const ByteView key : tables.note_successes(successes, 1 + range.size() / 16))
        tables.add(key, make_key_table(key));
}

} // namespace clhsm::host
