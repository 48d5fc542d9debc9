#pragma once

#include "emulator/error.h"
#include "host/core/batch.h"
#include "host/crypto/curves.h"
#include "support/bytes.h"

#include <memory>

namespace clhsm::emulator {

// The values are PKCS#11's flags for a mechanism.
enum class Use : CK_FLAGS {
    encrypt = CKF_ENCRYPT,
    decrypt = CKF_DECRYPT,
    digest = CKF_DIGEST,
    sign = CKF_SIGN,
    sign_recover = CKF_SIGN_RECOVER,
    verify = CKF_VERIFY,
    verify_recover = CKF_VERIFY_RECOVER,
    generate = CKF_GENERATE,
    generate_pair = CKF_GENERATE_KEY_PAIR,
    wrap = CKF_WRAP,
    unwrap = CKF_UNWRAP,
    derive = CKF_DERIVE,
    encapsulate = CKF_ENCAPSULATE,
    decapsulate = CKF_DECAPSULATE,
};

constexpr CK_FLAGS flag_of(Use use) { return static_cast<CK_FLAGS>(use); }

// The codes for data of a wrong length, and for data that does not decrypt.
constexpr CK_RV length_code(Use use) {
    if (use == Use::wrap) return CKR_KEY_SIZE_RANGE;
    if (use == Use::unwrap || use == Use::decapsulate) return CKR_WRAPPED_KEY_LEN_RANGE;
    return use == Use::decrypt ? CKR_ENCRYPTED_DATA_LEN_RANGE : CKR_DATA_LEN_RANGE;
}
constexpr CK_RV decryption_code(Use use) {
    return use == Use::unwrap ? CKR_WRAPPED_KEY_INVALID : CKR_ENCRYPTED_DATA_INVALID;
}

// A wrong MAC or signature is an everyday answer, so it is returned rather than thrown.
struct Outcome {
    CK_RV code = CKR_OK;
    std::size_t size = 0;
};

class CompletionQueue;
class KeyUse;
class PendingCall;

// The last step of a call, as a batch of one that its caller is to run. It points into the call and its inputs.
struct StagedCall {
    host::Batch batch; // with no output and no status yet
    std::size_t result_size = 0;
    std::optional<host::Curve> paced_as{};
    const KeyUse* key_use = nullptr;
};

// An operation between its Init and its end. `last` is the whole of a one-part call, or empty after parts.
class Call {
public:
    virtual ~Call() = default;

    // What `update` will write.
    virtual std::size_t part_size(std::size_t /*input_size*/) const { return 0; }
    virtual void update(ByteView part, ByteSpan output) = 0;

    // Of the parts so far, what it keeps until the end.
    virtual std::size_t held_size() const { return 0; }

    // The most that `finish` will write. Throws if the data cannot give a result.
    virtual std::size_t final_size(ByteView last) const = 0;
    // CKR_BUFFER_TOO_SMALL comes with the size that is needed, and leaves the call as it was.
    virtual Outcome finish(ByteView last, ByteSpan output) = 0;

    // The curve, if finishing with this data and room would open a SUCI, which the partition's pace limits.
    virtual std::optional<host::Curve> paced_as(ByteView /*last*/, std::size_t /*room*/) const { return std::nullopt; }

    // In place of `finish`, for a call that verifies.
    virtual CK_RV verify(ByteView /*last*/, ByteView /*signature*/) { return CKR_GENERAL_ERROR; }

    // In place of either, for a caller that runs many together. Nothing if this one gains nothing by that, or if its
    // result may not fit the room. It can then still be finished.
    virtual std::optional<StagedCall> stage(ByteView /*last*/, ByteView /*signature*/, std::size_t /*room*/) {
        return std::nullopt;
    }

    // In place of either, on an asynchronous session. Null if the call has to be finished now, which it still can be.
    virtual std::shared_ptr<PendingCall> defer(ByteView /*last*/, ByteView /*signature*/, std::size_t /*room*/,
                                               const KeyUse& /*key_use*/, CompletionQueue& /*completions*/) {
        return nullptr;
    }
};

} // namespace clhsm::emulator
