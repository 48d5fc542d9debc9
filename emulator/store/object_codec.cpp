#include "emulator/store/object_codec.h"

#include "emulator/objects/rules.h"

namespace clhsm::emulator {
namespace {

Bytes partition_context(const PartitionRecord& record) {
    FieldWriter fields;
    fields.text("clhsm seal")
        .bytes(record.serial)
        .bytes(record.label)
        .number(static_cast<std::uint64_t>(record.policy.keys));
    return fields.number(static_cast<std::uint64_t>(record.policy.pace)).number(record.policy.login_attempts).result();
}

// Anyone who can write the file can write a record with no seal, just as a public session can.
bool needs_seal(const Attributes& object) {
    return object.flag(CKA_PRIVATE) || object.flag(CKA_TRUSTED) || has_secrets(object);
}

} // namespace

ObjectCodec::ObjectCodec(const Login& login) : serial_(login.serial) {
    if (login.partition_key.empty()) return;
    sealer_.emplace(subkey(login.partition_key, "seal"));
    summer_.emplace(host::Hash::sha256, subkey(login.partition_key, "sum"));
}

// Binding the partition and the id keeps a sealed value from being moved to another object.
Bytes ObjectCodec::context(std::uint64_t id, ByteView clear) const {
    return join({bytes_of("clhsm object"), serial_, bytes_of_value(id), bytes_of_value(clear.size()), clear});
}

Footprint ObjectCodec::footprint_of(ByteView context, ByteView sealed) {
    Footprint footprint{{}, !sealed.empty()};
    hasher_.update(context).update(sealed).finish(footprint.checksum);
    return footprint;
}

ObjectCodec::Encoded ObjectCodec::encode(std::uint64_t id, const Attributes& object) {
    Attributes::Builder clear;
    Attributes::Builder sealed;
    const bool is_private = object.flag(CKA_PRIVATE);
    for (const auto [type, value] : object) (is_private || is_secret(object, type) ? sealed : clear).add(type, value);

    Encoded encoded{to_bytes(std::move(clear).finish().encoded()), {}, {}};
    const Bytes bound = context(id, encoded.clear);
    if (sealer_ && (needs_seal(object) || is_key(object))) {
        encoded.sealed = sealer_->seal(bound, std::move(sealed).finish().encoded());
    } else {
        require(!needs_seal(object), CKR_USER_NOT_LOGGED_IN, "storing a private or secret key needs a login");
    }
    encoded.footprint = footprint_of(bound, encoded.sealed);
    return encoded;
}

std::optional<ObjectCodec::Decoded> ObjectCodec::decode(const ObjectRecord& record) {
    const Bytes bound = context(record.id, record.clear);
    const Footprint footprint = footprint_of(bound, record.sealed);
    std::optional<Attributes> object = Attributes::decode(to_secret(record.clear));
    if (!same_bytes(record.checksum, footprint.checksum) || !object) return std::nullopt;
    if (!object->empty() && !is_fit_for_the_clear(*object)) return std::nullopt;
    if (!footprint.is_sealed && (object->empty() || needs_seal(*object))) return std::nullopt;
    if (!footprint.is_sealed || !sealer_) return Decoded{std::move(*object), footprint};

    std::optional<Secret> opened = sealer_->open(bound, record.sealed);
    std::optional<Attributes> hidden = opened ? Attributes::decode(std::move(*opened)) : std::nullopt;
    if (!hidden) return std::nullopt;
    if (object->empty()) return Decoded{std::move(*hidden), footprint};
    for (const auto [type, value] : *hidden) object->set(type, value);
    return Decoded{std::move(*object), footprint};
}

// Among some hundreds of plain digests anyone could find a set that cancels out, so the sealed sum takes MACs.
void ObjectCodec::toggle(ObjectSums& sums, const Footprint& footprint) {
    emulator::toggle(sums.all, footprint.checksum);
    if (!footprint.is_sealed || !summer_) return;
    Digest keyed{};
    summer_->update(footprint.checksum).finish(keyed);
    emulator::toggle(sums.sealed, keyed);
}

std::optional<ObjectSums> ObjectCodec::read_sums(const PartitionRecord& record) {
    ObjectSums sums{record.object_sum};
    if (!sealer_) return sums;
    const std::optional<Secret> sum = sealer_->open(partition_context(record), record.seal);
    if (!sum || sum->size() != sums.sealed.size()) return std::nullopt;
    std::copy(sum->begin(), sum->end(), sums.sealed.begin());
    return sums;
}

void ObjectCodec::write_sums(PartitionRecord& record, const ObjectSums& sums) {
    record.object_sum = sums.all;
    if (sealer_) record.seal = sealer_->seal(partition_context(record), sums.sealed);
}

} // namespace clhsm::emulator
