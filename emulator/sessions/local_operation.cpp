#include "emulator/sessions/local_operation.h"

#include "emulator/mechanisms/key_checks.h"
#include "emulator/objects/dates.h"
#include "emulator/objects/rules.h"
#include "emulator/secrecy/rules.h"
#include "emulator/sessions/session.h"

namespace clhsm::emulator {

LocalOperation::LocalOperation(Session& session, const MechanismRequest& request)
    : session_(session), verifies_(request.use == Use::verify), call_(session.make_call(request)), key_use_(request) {
    if (!request.key) return;
    // One with no session lasts for a single request.
    if (session.caller().session != CK_INVALID_HANDLE) key_use_.end_with_key(request.handle);
    const Attributes& key = request.key->attributes();
    holds_secret_ = key.flag(CKA_PRIVATE) || (key.flag(CKA_TOKEN) && has_secrets(key));
    awaits_login_ = key.flag(CKA_ALWAYS_AUTHENTICATE);
}

LocalOperation::LocalOperation(Session& session, Use use, const GivenMechanism& given, CK_OBJECT_HANDLE key)
    : LocalOperation(session, make_request(session.partition(), use, given,
                                           use == Use::digest ? std::nullopt : std::optional(key))) {}

void LocalOperation::check() const {
    require(!awaits_login_, CKR_USER_NOT_LOGGED_IN, "the key needs a C_Login with CKU_CONTEXT_SPECIFIC after the Init");
    key_use_.require_still_allowed();
}

Outcome LocalOperation::update(ByteView part, std::optional<ByteSpan> room) {
    const std::size_t size = call_->part_size(part.size());
    if (room && size > room->size()) return {CKR_BUFFER_TOO_SMALL, size};
    if (!room) return {CKR_OK, size};
    key_use_.pay_once();
    call_->update(part, *room);
    return {CKR_OK, size};
}

void LocalOperation::digest_key(CK_OBJECT_HANDLE key) {
    const auto [found, stored] = session_.partition().objects().find_key(key);
    if (!found) throw Error(CKR_KEY_HANDLE_INVALID, "there is no such key");
    const Attributes& attributes = found->attributes();
    require(attributes.number(CKA_CLASS) == CKO_SECRET_KEY, CKR_KEY_INDIGESTIBLE, "only a secret key can be digested");
    require(!is_locked(attributes), CKR_USER_NOT_LOGGED_IN, "a stored key needs a login");
    require_not_suspended(attributes);
    require_uncounted(*found, stored);
    admit_digest(session_.partition(), *found);
    call_->update(attributes.bytes(CKA_VALUE), {});
    holds_secret_ = true;
}

Outcome LocalOperation::finish(const LastPart& last, std::optional<ByteSpan> room) {
    if (!room) return {CKR_OK, call_->final_size(last.data)};
    key_use_.pay_once();
    Outcome outcome;
    key_use_.run(1, call_->paced_as(last.data, room->size()), [&] {
        outcome = verifies_ ? Outcome{call_->verify(last.data, last.signature)} : call_->finish(last.data, *room);
        return ItemCounts::of(outcome.code);
    });
    return outcome;
}

std::optional<StagedCall> LocalOperation::stage(const LastPart& last, std::size_t room) {
    check();
    key_use_.pay_once();
    std::optional<StagedCall> staged = call_->stage(last.data, last.signature, room);
    if (staged) staged->key_use = &key_use_;
    return staged;
}

bool LocalOperation::defer(const LastPart& last, ByteSpan room) {
    if (!session_.is_asynchronous()) return false;
    key_use_.pay_once();
    pending_ = call_->defer(last.data, last.signature, room.size(), key_use_, session_.completions());
    return pending_ != nullptr;
}

} // namespace clhsm::emulator
