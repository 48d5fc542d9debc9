#include "emulator/sessions/key_blobs.h"

#include "emulator/objects/rules.h"
#include "emulator/secrecy/rules.h"
#include "emulator/sessions/session.h"

#include <set>

namespace clhsm::emulator {
namespace {

constexpr std::uint8_t blob_format = 1;
constexpr std::size_t head_size = 2;

// The serial number goes under the seal, after the blob's head.
std::pair<Sealer, Bytes> sealer_and_serial(Partition& partition) {
    const PartitionView::Reading state = partition.view().read();
    const Login& login = state->login;
    require(uses_keys(login.role), CKR_USER_NOT_LOGGED_IN, "a blob needs the crypto officer's login");
    require(login.role != CKU_CRYPTO_USER, CKR_USER_NOT_AUTHORIZED,
            "only the crypto officer extracts and inserts objects");
    return {Sealer(subkey(login.partition_key, "key blob")), login.serial};
}

Attributes copy_of(const Attributes& object) { return edit_attributes(object, {}, {.is_copy = true}); }

std::set<Digest> digests_of(std::span<const ByteView> passwords) {
    std::set<Digest> digests;
    for (const ByteView password : passwords) digests.insert(digest_of({password}));
    return digests;
}

Bytes password_fields(const BlobPasswords& passwords) {
    const std::set<Digest> digests = digests_of(passwords.all);
    require(digests.size() == passwords.all.size() && passwords.needed <= digests.size() &&
                (passwords.needed != 0 || digests.empty()),
            CKR_ARGUMENTS_BAD, "the passwords must differ, and from one to all of them must be needed");
    FieldWriter fields;
    fields.number(passwords.needed).number(digests.size());
    for (const Digest& digest : digests) fields.bytes(digest);
    return fields.result();
}

void check_passwords(FieldReader& fields, std::span<const ByteView> passwords) {
    const std::set<Digest> given = digests_of(passwords);
    const std::uint64_t needed = fields.number();
    std::uint64_t matched = 0;
    for (std::uint64_t left = fields.count(); left != 0; left--) {
        const ByteView stored = fields.view();
        if (std::ranges::any_of(given, [&](const Digest& one) { return host::same_secrets(one, stored); })) matched++;
    }
    require(matched >= needed, CKR_SIM_AUTHORIZATION_FAILED, "too few of the blob's passwords were given");
}

ObjectPointer extractable(Partition& partition, CK_OBJECT_HANDLE handle) {
    const ObjectTable::Entry found = partition.objects().find_entry(handle);
    require(found.object != nullptr, CKR_OBJECT_HANDLE_INVALID, "there is no such object");
    require(!is_locked(found.object->attributes()), CKR_USER_NOT_LOGGED_IN, "a stored key needs a login");
    // It would come back as a session object that no longer ends with that key, and that no log shows.
    require(found.original == 0, CKR_ACTION_PROHIBITED, "extract the token key, and not a session's copy of it");
    return found.object;
}

} // namespace

std::size_t extract_objects(Session& session, std::span<const CK_OBJECT_HANDLE> handles, const BlobPasswords& passwords,
                            ByteSpan output) {
    Partition& partition = session.partition();
    auto [sealer, serial] = sealer_and_serial(partition);
    require(!handles.empty(), CKR_ARGUMENTS_BAD, "there is no object to extract");
    require(std::set(handles.begin(), handles.end()).size() == handles.size(), CKR_ARGUMENTS_BAD,
            "an object is listed twice");
    Secret contents = to_secret(password_fields(passwords));
    std::vector<ObjectPointer> objects;
    std::array<std::uint8_t, head_size> head{blob_format, 0};
    for (const CK_OBJECT_HANDLE handle : handles) {
        const Attributes copy = copy_of(objects.emplace_back(extractable(partition, handle))->attributes());
        if (copy.flag(CKA_TOKEN)) head[1] = 1;
        append(contents, bytes_of_value(std::uint64_t{copy.encoded().size()}));
        append(contents, copy.encoded());
        require(head_size + Sealer::overhead + contents.size() <= max_blob_size, CKR_DATA_LEN_RANGE,
                "a blob has at most 256 KiB; extract fewer objects at a time");
    }
    const std::size_t size = head_size + Sealer::overhead + contents.size();
    if (size > output.size()) return size;

    std::vector<const Attributes*> stored;
    for (const ObjectPointer& object : objects) {
        note_twin(partition, *object);
        if (object->attributes().flag(CKA_TOKEN)) stored.push_back(&object->attributes());
    }
    if (!stored.empty()) partition.objects().log("object-extracted", stored);
    std::ranges::copy(join({head, sealer.seal(join({head, serial}), contents)}), output.begin());
    return size;
}

std::size_t insert_objects(Session& session, ByteView blob, std::span<const ByteView> passwords,
                           std::span<CK_OBJECT_HANDLE> handles) {
    Partition& partition = session.partition();
    auto [sealer, serial] = sealer_and_serial(partition);
    require(blob.size() >= head_size, CKR_SIM_CORRUPT_DATA, "the blob is cut short");
    require(blob[0] == blob_format, CKR_SIM_VERSION_UNSUPPORTED, "the blob is not clhsm's, or is from a later release");
    const std::optional<Secret> contents = sealer.open(join({blob.first(head_size), serial}), blob.subspan(head_size));
    if (!contents) throw Error(CKR_SIM_CORRUPT_DATA, "the blob has been changed, or is from another partition");

    FieldReader fields(*contents);
    check_passwords(fields, passwords);
    std::vector<Attributes> objects;
    while (fields.left() != 0) {
        const std::optional<Attributes> object = Attributes::decode(to_secret(fields.view()));
        if (!object || !fields.is_sound()) throw Error(CKR_SIM_CORRUPT_DATA, "the blob is malformed");
        objects.push_back(copy_of(*object));
    }
    const std::size_t count = objects.size();
    if (count > handles.size()) return count;

    for (const Attributes& object : objects) note_twin(partition, Object(object));
    std::ranges::copy(partition.objects().add(session.caller(), std::move(objects), "object-inserted"),
                      handles.begin());
    return count;
}

} // namespace clhsm::emulator
