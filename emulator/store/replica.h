#pragma once

#include "emulator/store/object_codec.h"

#include <unordered_map>

namespace clhsm::emulator {

// Follows one partition's objects in the store, reading only what has changed, and checks all that it reads.
class Replica {
public:
    struct Update {
        bool is_whole = false; // `objects` is all that there is
        std::vector<std::pair<std::uint64_t, Attributes>> objects;
        std::vector<std::uint64_t> removed;
    };

    explicit Replica(const Login& login) : login_(login) {}

    // What has changed since the last call. Throws if the store is damaged.
    Update catch_up(Store::Transaction& transaction, const PartitionRecord& record);
    // The next update will be whole.
    void start_afresh() { generation_.reset(); }

private:
    Update read(Store::Transaction& transaction, ObjectCodec& codec, const PartitionRecord& record,
                std::optional<std::uint64_t> since);
    void forget(ObjectCodec& codec, std::uint64_t id);

    Login login_; // and no codec, whose keys would lie in OpenSSL's memory for as long as the login lasts
    std::optional<std::uint64_t> generation_;
    std::unordered_map<std::uint64_t, Footprint> footprints_;
    ObjectSums sums_;
};

// These throw if the record has been changed.
ObjectSums checked_sums(Store::Transaction& transaction, ObjectCodec& codec, const PartitionRecord& record);
ObjectCodec::Decoded checked_object(Store::Transaction& transaction, ObjectCodec& codec, const ObjectRecord& record);

} // namespace clhsm::emulator
