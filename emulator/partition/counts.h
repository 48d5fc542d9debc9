// Writing what a Meter has counted to the store.
#pragma once

#include "emulator/partition/meter.h"
#include "emulator/store/login.h"

namespace clhsm::emulator {

// It also merges `theirs`, which other members have counted. If it throws, the meter has its counts again.
void save_counts(Store& store, const Login& login, Meter& meter, Store::Patience patience,
                 std::span<const KeyUses> theirs = {});

// Those that say more than the store's own.
std::vector<KeyUses> news_among(const std::vector<KeyUses>& theirs, const std::vector<KeyUses>& own);

// One for each key and result, over all stores that have counted.
std::vector<KeyUses> summed(std::vector<KeyUses> uses);

} // namespace clhsm::emulator
