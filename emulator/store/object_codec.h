#pragma once

#include "emulator/objects/attributes.h"
#include "emulator/store/login.h"
#include "host/crypto/mac.h"

namespace clhsm::emulator {

// Two sums of a partition's objects, which show a record that was added, removed or put back as it once was.
struct ObjectSums {
    Digest all{};    // anyone can work this out, so it shows only accidents
    Digest sealed{}; // keyed, and kept sealed

    bool operator==(const ObjectSums&) const = default;
};

// What an object adds to the sums.
struct Footprint {
    Digest checksum{};
    bool is_sealed = false;
};

// Between objects and their records. A private object is sealed whole. A public one stays readable without a login,
// but for any key material. A seal, even of nothing, covers the rest.
class ObjectCodec {
public:
    struct Encoded {
        Bytes clear;
        Bytes sealed;
        Footprint footprint;
    };

    struct Decoded {
        Attributes attributes; // without the partition's key, a private object has none
        Footprint footprint;
    };

    explicit ObjectCodec(const Login& login);

    bool has_key() const { return sealer_.has_value(); }

    Encoded encode(std::uint64_t id, const Attributes& object);
    // Nothing if the record was changed.
    std::optional<Decoded> decode(const ObjectRecord& record);

    // Without the key, these three leave the sealed sum alone.
    void toggle(ObjectSums& sums, const Footprint& footprint);
    // Nothing if the record was changed.
    std::optional<ObjectSums> read_sums(const PartitionRecord& record);
    void write_sums(PartitionRecord& record, const ObjectSums& sums);

private:
    Bytes context(std::uint64_t id, ByteView clear) const;
    Footprint footprint_of(ByteView context, ByteView sealed);

    Bytes serial_;
    host::Hasher hasher_{host::Hash::sha256};
    std::optional<Sealer> sealer_;
    std::optional<host::Mac> summer_;
};

} // namespace clhsm::emulator
