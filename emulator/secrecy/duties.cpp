#include "emulator/secrecy/duties.h"

#include "emulator/objects/rules.h"
#include "host/crypto/mac.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

constexpr unsigned duty_bits = 8;

Secret duty_key(const Login& login) { return subkey(login.partition_key, "duty"); }

Digest fingerprint_of(ByteView key, const Digest& identity) {
    Digest fingerprint{};
    host::Mac(host::Hash::sha256, key).update(identity).finish(fingerprint);
    return fingerprint;
}

} // namespace

std::string names_of(Duties duties) {
    std::string names;
    for (const auto& [duty, name] : {std::pair(wrapping, "wrapping"),
                                     {storage, "storage"},
                                     {deriving, "deriving"},
                                     {deriving_by_cipher, "deriving-by-cipher"}}) {
        if ((duties & duty) != 0) append_item(names, ",", name);
    }
    return names;
}

Digest identity_of(const Attributes& key) {
    const bool is_secret_key = key.number(CKA_CLASS) == CKO_SECRET_KEY;
    ByteView value = key.bytes_or_none(is_secret_key ? CKA_VALUE : CKA_PUBLIC_KEY_INFO);
    // HMAC fills a key out with zeros, so one that has more of them at its end is the same key.
    while (is_secret_key && !value.empty() && value.back() == 0) value = value.first(value.size() - 1);
    // The first part keeps it apart from any key that is derived with SHA-256.
    return digest_of({bytes_of(is_secret_key ? "clhsm secret" : "clhsm pair"), value});
}

Attributes duty_record(const Login& login, const Digest& identity, Duties duties) {
    Attributes wanted;
    wanted.set_number(CKA_CLASS, CKO_DATA);
    wanted.set(CKA_VALUE, fingerprint_of(duty_key(login), identity));
    Attributes record = complete_template(wanted);
    record.set_flag(CKA_TRUSTED, true); // which gives it a seal
    record.set_number(duties_attribute, duties);
    return record;
}

bool is_duty_record(const Attributes& object) { return object.has(duties_attribute); }

void DutyRegister::changed() {
    static std::atomic<std::uint64_t> last{0};
    version_ = ++last;
}

void DutyRegister::unlock(const Login& login) {
    if (login.partition_key.empty()) return;
    key_ = duty_key(login);
    changed();
}

void DutyRegister::take_record(const Attributes& record) {
    Digest fingerprint{};
    const ByteView value = record.bytes_or_none(CKA_VALUE);
    std::copy_n(value.begin(), std::min(value.size(), fingerprint.size()), fingerprint.begin());
    stored_[fingerprint] |= static_cast<Duties>(record.number(duties_attribute) % has_twin);
    changed();
}

void DutyRegister::note(const Digest& identity, Duties duties) {
    noted_[identity] |= duties;
    changed();
}

Duties DutyRegister::stored(const Digest& identity) const {
    if (stored_.empty() || key_.empty()) return 0;
    const auto found = stored_.find(fingerprint_of(key_, identity));
    return found != stored_.end() ? found->second : 0;
}

Duties DutyRegister::of(const Object& key) const {
    if (stored_.empty() && noted_.empty()) return 0;
    const std::uint64_t known = key.known_duties.load(std::memory_order_relaxed);
    if (known >> duty_bits == version_) return known % (1U << duty_bits);
    const Digest identity = identity_of(key.attributes());
    const auto found = noted_.find(identity);
    const Duties noted = found != noted_.end() ? found->second : 0;
    const Duties saved = stored(identity);
    const Duties duties = saved | noted | ((noted & ~saved) > has_twin ? is_unsaved : 0);
    key.known_duties.store(version_ << duty_bits | duties, std::memory_order_relaxed);
    return duties;
}

void DutyRegister::keep_notes_on(const std::vector<Digest>& identities) {
    std::map<Digest, Duties> kept;
    for (const Digest& identity : identities) kept.insert(noted_.extract(identity));
    // Of the rest, only those stay that wait for the store to take them.
    std::erase_if(noted_, [&](const auto& entry) { return (entry.second & ~stored(entry.first)) <= has_twin; });
    noted_.merge(kept);
    tidy_size_ = std::max(noted_.size(), identities.size());
}

} // namespace clhsm::emulator
