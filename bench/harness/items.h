// What the workloads share in making their items.
#pragma once

#include "bench/harness/workload.h"
#include "reference/curves.h"

#include <array>

namespace clhsm::bench {

inline bool is_damaged(std::size_t item) { return item % 1024 == 511; }

inline reference::Random fresh_random() {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return reference::Random(seed);
}

inline CK_RV read_and_destroy(const client::Module& module, CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object,
                              ByteSpan value, CK_ATTRIBUTE_TYPE type = CKA_VALUE) {
    CK_ATTRIBUTE wanted{type, value.data(), value.size()};
    const CK_RV code = module->C_GetAttributeValue(handle, object, &wanted, 1);
    return code != CKR_OK ? code : module->C_DestroyObject(handle, object);
}

// Items of one size.
class Column {
public:
    void allocate(const client::TokenSession& session, bool pinned, std::size_t count, std::size_t stride) {
        stride_ = stride;
        size_ = count * stride;
        if (!pinned) {
            const auto owner = std::make_shared<Bytes>(size_);
            memory_ = {owner, owner->data()};
            return;
        }
        void* buffer = nullptr;
        session.module().check(session.module().batch().AllocateBuffer(size_, &buffer), "allocate a buffer");
        memory_.reset(static_cast<std::uint8_t*>(buffer), session.module().batch().FreeBuffer);
    }

    ByteSpan at(std::size_t item) const { return {memory_.get() + item * stride_, stride_}; }
    ByteSpan all() const { return {memory_.get(), size_}; }
    void set(std::size_t item, ByteView bytes) const { std::copy(bytes.begin(), bytes.end(), at(item).begin()); }
    void fill(std::uint8_t byte) const { std::fill_n(memory_.get(), size_, byte); }
    CLHSM_COLUMN as(CK_ULONG role, std::uint32_t* lengths = nullptr) const {
        return {role, memory_.get(), size_, stride_, nullptr, lengths};
    }

private:
    std::shared_ptr<std::uint8_t> memory_;
    std::size_t stride_ = 0;
    std::size_t size_ = 0;
};

} // namespace clhsm::bench
