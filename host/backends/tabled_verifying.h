#pragma once

#include "host/backends/key_tables.h"
#include "host/core/operation.h"
#include "host/core/supply.h"

#include <functional>

namespace clhsm::host {

// Runs a batch on the calling thread, in chunks laid out for so many items of the usual size.
using RunOnThread = std::function<void(const Batch& batch, std::size_t chunk_items)>;

// Settles a range of a batch of EcdsaVerify: by their tables where the keys have them, and the rest as usual.
void verify_with_tables(const Batch& batch, Range range, KeyTables& tables, const RunOnThread& run);

} // namespace clhsm::host
