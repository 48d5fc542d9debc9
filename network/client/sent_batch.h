#pragma once

#include "host/core/batch.h"
#include "network/client/client.h"

namespace clhsm::remote {

// A caller's batch on its way to the servers. It is cut into parts that each stand alone, so that several can be under
// way at once, on any members, and one can be sent again.
class SentBatch {
public:
    // Throws what needs no server to tell. Only the buffers must last, and not the structures.
    SentBatch(Client& client, std::shared_ptr<RemoteSession> session, const CLHSM_BATCH& given);

    // A request with the columns' roles, and no items.
    Request outline(v1::Function function) const;
    const Purpose& purpose() const { return purpose_; }
    const RemoteSession* session() const { return session_.get(); }

    // Settles every item, or throws.
    void run();

private:
    struct Column {
        CK_ULONG role = 0;
        host::Slots<std::uint8_t> slots;
        std::uint32_t* lengths = nullptr;

        // An input, or the room for a result.
        bool find(std::size_t item, ByteSpan& found) const {
            return slots.find(item, role != CLHSM_COLUMN_RESULT && lengths != nullptr ? lengths + item : nullptr,
                              found);
        }
    };
    struct Part {
        std::vector<std::uint32_t> items;
        std::array<std::size_t, CLHSM_COLUMN_PACKET> sizes{}; // of the columns
    };

    bool cut(Part& part);
    Request pack(const Part& part) const;
    void unpack(const Part& part, const Reply& reply) const;
    void send_parts() noexcept;

    Client& client_;
    std::shared_ptr<RemoteSession> session_;
    CLHSM_BATCH given_;
    Purpose purpose_;
    std::vector<Column> columns_;
    const Column* result_ = nullptr;
    std::size_t part_items_;
    std::size_t most_data_;

    std::mutex mutex_;
    std::size_t next_ = 0;
    bool has_begun_ = false;
    std::exception_ptr failure_;
};

} // namespace clhsm::remote
