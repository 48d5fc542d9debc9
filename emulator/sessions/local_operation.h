#pragma once

#include "emulator/calls/operations.h"
#include "emulator/calls/submission.h"

namespace clhsm::emulator {

class Session;

// A SessionOperation that runs in this process.
class LocalOperation {
public:
    LocalOperation(Session& session, const MechanismRequest& request);
    // `key` is ignored for a digest.
    LocalOperation(Session& session, Use use, const GivenMechanism& given, CK_OBJECT_HANDLE key);

    void check() const;
    Outcome update(ByteView part, std::optional<ByteSpan> room);
    void digest_key(CK_OBJECT_HANDLE key);
    Outcome finish(const LastPart& last, std::optional<ByteSpan> room);
    bool defer(const LastPart& last, ByteSpan room);
    std::optional<Outcome> collect(ByteSpan room) { return pending_->collect(room); }
    static bool has_ended() { return false; }
    static void abandon(CK_RV /*why*/) {}

    // See Call::stage.
    std::optional<StagedCall> stage(const LastPart& last, std::size_t room);

    // A logout ends it.
    bool holds_secret() const { return holds_secret_; }
    std::size_t held_size() const { return call_->held_size(); }
    void note_login() { awaits_login_ = false; }

private:
    Session& session_;
    bool verifies_;
    std::unique_ptr<Call> call_;
    KeyUse key_use_;
    bool holds_secret_ = false;
    bool awaits_login_ = false; // CKA_ALWAYS_AUTHENTICATE
    std::shared_ptr<PendingCall> pending_;
};

} // namespace clhsm::emulator
