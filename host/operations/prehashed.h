#pragma once

#include "host/core/operation.h"
#include "host/crypto/hash.h"

namespace clhsm::host {

// An operation on a digest, as one on the message. It has no kernels.
class Prehashed final : public Operation {
public:
    // `inner` must outlive this. `column` is the input that is hashed.
    Prehashed(const Operation& inner, Hash hash, std::size_t column)
        : inner_(inner), hash_(hash), column_(column), placeholder_(digest_size(hash)) {}

    std::span<const Column> columns() const override { return inner_.columns(); }

    Admission admit(const Inputs& inputs) const override {
        if (inputs.at(column_).size() > max_item_bytes) return {Status::bad_length};
        return inner_.admit(with_digest(inputs, placeholder_));
    }

    std::shared_ptr<Worker> worker() const override { return std::make_shared<Hashing>(*this); }

private:
    class Hashing final : public Worker {
    public:
        explicit Hashing(const Prehashed& owner) : owner_(owner), hasher_(owner.hash_), inner_(owner.inner_.worker()) {}

        Status process(const Inputs& inputs, ByteSpan& output) override {
            const Bytes digest = hasher_.update(inputs.at(owner_.column_)).finish();
            return inner_->process(owner_.with_digest(inputs, digest), output);
        }

    private:
        const Prehashed& owner_;
        Hasher hasher_;
        std::shared_ptr<Worker> inner_;
    };

    Inputs with_digest(Inputs inputs, ByteView digest) const {
        inputs.at(column_) = digest;
        return inputs;
    }

    const Operation& inner_;
    Hash hash_;
    std::size_t column_;
    Bytes placeholder_;
};

} // namespace clhsm::host
