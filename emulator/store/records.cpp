#include "emulator/store/records.h"

#include "host/crypto/hash.h"

namespace clhsm::emulator {
namespace {

// Added to a role's number, for the entry that holds its old credential.
constexpr std::uint64_t old_credential_mark = std::uint64_t{1} << 62;

void write_credential(FieldWriter& fields, const Credential& credential) {
    fields.bytes(credential.salt).number(credential.cost).bytes(join({credential.sealed_key, credential.ticket_key}));
}

Credential read_credential(FieldReader& fields) {
    Credential credential{fields.bytes(), fields.number(), fields.bytes()};
    Bytes& sealed = credential.sealed_key;
    if (sealed.size() == Credential::sealed_size + sealing_key_size) {
        credential.ticket_key = to_bytes(ByteView(sealed).last(sealing_key_size));
        sealed.resize(Credential::sealed_size);
    }
    fields.require(credential.is_well_formed());
    return credential;
}

} // namespace

Digest digest_of(std::initializer_list<ByteView> parts) {
    host::Hasher hasher(host::Hash::sha256);
    for (const ByteView part : parts) hasher.update(part);
    Digest digest{};
    hasher.finish(digest);
    return digest;
}

Digest PartitionRecord::shared_state() const {
    FieldWriter fields;
    fields.bytes(label).bytes(serial).number(is_deleted ? 1 : 0).number(last_object_id).bytes(object_sum);
    fields.number(static_cast<std::uint64_t>(policy.keys))
        .number(static_cast<std::uint64_t>(policy.pace))
        .number(policy.login_attempts);
    for (const auto& [type, role] : roles) {
        fields.number(type).bytes(role.credential.sealed_key);
        if (role.old_credential) fields.number(type + old_credential_mark).bytes(role.old_credential->sealed_key);
    }
    return digest_of({fields.result()});
}

void PartitionRecord::write(FieldWriter& fields) const {
    fields.bytes(label).bytes(serial).number(is_deleted ? 1 : 0);
    fields.number(static_cast<std::uint64_t>(policy.keys))
        .number(static_cast<std::uint64_t>(policy.pace))
        .number(policy.login_attempts);
    std::size_t entries = 0;
    for (const auto& entry : roles) entries += entry.second.old_credential ? 2U : 1U;
    fields.number(entries);
    for (const auto& [type, role] : roles) {
        write_credential(fields.number(type).number(role.failures), role.credential);
        if (role.old_credential)
            write_credential(fields.number(type + old_credential_mark).number(0), *role.old_credential);
    }

    fields.number(generation).number(last_object_id).number(lately_removed.size());
    for (const std::uint64_t id : lately_removed) fields.number(id);
    fields.bytes(object_sum).bytes(seal);

    const AuditChain& own = chains.front();
    write_value(fields, std::tie(own.end, own.signed_end, own.signature, counts));
    write_value(fields,
                std::tuple(own.start, own.start_signature, std::vector(chains.begin() + 1, chains.end()), counter));
}

PartitionRecord PartitionRecord::read(FieldReader& fields) {
    constexpr std::uint64_t most = most_stored_number;
    PartitionRecord record;
    record.label = fields.bytes();
    record.serial = fields.bytes();
    record.is_deleted = fields.number_up_to(1) == 1;
    record.policy = {static_cast<KeyPolicy>(fields.number_up_to(2)), static_cast<Pace>(fields.number_up_to(1)),
                     fields.number_up_to(most_login_attempts)};
    for (std::uint64_t left = fields.number_up_to(2 * all_roles.size()); left > 0; left--) {
        const std::uint64_t type = fields.number();
        const bool is_old = record.roles.contains(type - old_credential_mark);
        RoleRecord& role = record.roles[is_old ? type - old_credential_mark : type];
        const std::uint64_t failures = fields.number_up_to(most);
        if (!is_old) role.failures = failures;
        (is_old ? role.old_credential.emplace() : role.credential) = read_credential(fields);
    }

    record.generation = fields.number_up_to(most);
    record.last_object_id = fields.number_up_to(most);
    record.lately_removed.resize(fields.count());
    for (std::uint64_t& id : record.lately_removed) id = fields.number();
    fields.fill(record.object_sum);
    record.seal = fields.bytes();

    AuditChain& own = record.own_chain();
    auto logged = std::tie(own.end, own.signed_end, own.signature, record.counts);
    read_value(fields, logged);
    fields.require(own.end.count <= most && own.signed_end.count <= most);
    return record;
}

void PartitionRecord::read_rest(FieldReader& fields) {
    read_value(fields, own_chain().start);
    read_value(fields, own_chain().start_signature);
    read_value(fields, chains);
    counter = fields.number();
    fields.require(chains.size() <= most_audit_chains && std::ranges::all_of(chains, [](const AuditChain& chain) {
                       return chain.start.count <= chain.end.count && chain.end.count <= most_stored_number;
                   }));
}

std::uint64_t PartitionRecord::audit_entries() const {
    std::uint64_t sum = 0;
    for (const AuditChain& chain : chains) sum += chain.end.count - chain.start.count;
    return sum;
}

} // namespace clhsm::emulator
