#include "host/backends/tabled_verifying.h"

#include "host/crypto/hash.h"
#include "host/operations/ecdsa.h"
#include "host/operations/key_table.h"

namespace clhsm::host {
namespace {

// Enough to share an inversion, while their tables still fit in a core's cache.
constexpr std::size_t tabled_at_once = 64;

// Some of a batch's items, copied into columns of their own.
class Selection {
public:
    explicit Selection(std::size_t key_room) : key_room_(key_room) {}

    std::size_t count() const { return origins_.size(); }

    void add(std::size_t origin, const std::array<ByteView, 3>& parts) {
        for (std::size_t column = 0; column < parts.size(); column++) {
            append(bytes_[column], parts[column]);
            offsets_[column].push_back(bytes_[column].size());
        }
        origins_.push_back(origin);
    }

    // Calls settle(origin, status) for each, and is then empty.
    template <class Settle>
    void run(const Operation& operation, const RunOnThread& run, const Settle& settle) {
        if (origins_.empty()) return;
        std::vector<std::uint32_t> statuses(count(), static_cast<std::uint32_t>(Status::bad_signature));
        Batch batch{&operation, count(), {}, {}, statuses.data()};
        for (std::size_t column = 0; column < bytes_.size(); column++)
            batch.inputs[column] = {{bytes_[column], 0, offsets_[column].data()}};
        run(batch, count() * divide_up(key_room_, 1 + 2 * scalar_size));
        for (std::size_t item = 0; item < count(); item++) settle(origins_[item], static_cast<Status>(statuses[item]));
        for (Bytes& column : bytes_) column.clear();
        for (auto& column : offsets_) column.resize(1);
        origins_.clear();
    }

private:
    std::size_t key_room_;
    std::array<Bytes, 3> bytes_;
    std::array<std::vector<std::uint64_t>, 3> offsets_{{{0}, {0}, {0}}};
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
    Selection tabled(key_table_size);
    Selection plain(1 + 2 * scalar_size);
    std::optional<Hasher> hasher;
    if (batch.operation->pipeline() == &ecdsa_sha256_pipeline) hasher.emplace(Hash::sha256);
    for (std::size_t item = 0; item < items.size(); item++) {
        const Inputs& inputs = items[item].second;
        if (!found[item]) {
            plain.add(item, {keys[item], inputs[1], inputs[2]});
            continue;
        }
        std::array<std::uint8_t, scalar_size> digest{};
        if (hasher) hasher->update(inputs[1]).finish(digest);
        tabled.add(item, {*found[item], hasher ? digest : inputs[1].first(std::min(inputs[1].size(), scalar_size)),
                          inputs[2]});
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
