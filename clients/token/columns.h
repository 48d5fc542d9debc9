// Owned columns for the batch interface.
#pragma once

#include "clients/token/session.h"

#include <array>

namespace clhsm::client {

// Byte strings of any lengths, end to end.
class PackedColumn {
public:
    void add(ByteView item) {
        bytes_.resize(offsets_.back()); // in case the last one failed halfway
        bytes_.insert(bytes_.end(), item.begin(), item.end());
        offsets_.push_back(bytes_.size());
    }
    // Keeps the first `count`.
    void truncate(std::size_t count) { offsets_.resize(count + 1); }

    std::size_t count() const { return offsets_.size() - 1; }
    ByteView at(std::size_t item) const {
        return ByteView(bytes_).subspan(offsets_[item], offsets_[item + 1] - offsets_[item]);
    }
    CLHSM_COLUMN as(CK_ULONG role) const {
        return {role, input_pointer(bytes_), bytes_.size(), 0, offsets_.data(), nullptr};
    }

private:
    Bytes bytes_;
    std::vector<std::uint64_t> offsets_{0};
};

// The outcome of a batch that takes one input and gives one result for each item.
class Results {
public:
    // Runs the batch. A result may be up to `growth` bytes longer than its input.
    Results(const TokenSession& session, CK_FLAGS operation, CK_MECHANISM mechanism, CK_OBJECT_HANDLE key,
            const PackedColumn& input, std::size_t growth, CK_FLAGS flags = 0)
        : lengths_(input.count()), statuses_(input.count()) {
        offsets_.reserve(input.count() + 1);
        for (std::size_t item = 0; item < input.count(); item++)
            offsets_.push_back(offsets_.back() + input.at(item).size() + growth);
        bytes_.resize(offsets_.back());
        const std::array columns{
            input.as(CLHSM_COLUMN_DATA),
            CLHSM_COLUMN{CLHSM_COLUMN_RESULT, bytes_.data(), bytes_.size(), 0, offsets_.data(), lengths_.data()}};
        const CLHSM_BATCH batch{sizeof batch,   operation,      &mechanism,       key,  input.count(),
                                columns.data(), columns.size(), statuses_.data(), flags};
        session.module().check(session.module().batch().Run(session.handle(), &batch), "run a batch");
    }

    CK_RV status(std::size_t item) const { return statuses_[item]; }
    // For an item whose status is CKR_OK.
    ByteView at(std::size_t item) const { return ByteView(bytes_).subspan(offsets_[item], lengths_[item]); }

private:
    Bytes bytes_;
    std::vector<std::uint64_t> offsets_{0};
    std::vector<std::uint32_t> lengths_;
    std::vector<std::uint32_t> statuses_;
};

} // namespace clhsm::client
