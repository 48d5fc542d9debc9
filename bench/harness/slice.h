#pragma once

#include "bench/harness/workload.h"

namespace clhsm::bench {

// Some of a workload's items as a batch of their own. Its columns must have a stride.
class Slice {
public:
    Slice(const CLHSM_BATCH& whole, std::size_t begin, std::size_t count)
        : columns_(whole.pColumns, whole.pColumns + whole.ulColumnCount), batch_(whole) {
        for (CLHSM_COLUMN& column : columns_) {
            column.pData = static_cast<std::uint8_t*>(column.pData) + begin * column.ulStride;
            column.ulDataLen -= begin * column.ulStride;
            if (column.pLengths != nullptr) column.pLengths += begin;
        }
        batch_.pColumns = columns_.data();
        batch_.ulItemCount = count;
        batch_.pStatuses += begin;
    }
    Slice(const Slice&) = delete;
    Slice& operator=(const Slice&) = delete;

    const CLHSM_BATCH* batch() const { return &batch_; }

    // Overwrites its results with what no module would write.
    void poison() const {
        std::fill_n(batch_.pStatuses, batch_.ulItemCount, UINT32_MAX);
        for (const CLHSM_COLUMN& column : columns_) {
            if (column.role != CLHSM_COLUMN_RESULT) continue;
            std::fill_n(static_cast<std::uint8_t*>(column.pData), batch_.ulItemCount * column.ulStride, 0xff);
            std::fill_n(column.pLengths, batch_.ulItemCount, UINT32_MAX);
        }
    }

private:
    std::vector<CLHSM_COLUMN> columns_;
    CLHSM_BATCH batch_;
};

} // namespace clhsm::bench
