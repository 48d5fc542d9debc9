#include "host/operations/rewrapping.h"

#include "host/operations/authentication.h"

namespace clhsm::host {
namespace {

bool is_wrapping(const std::optional<Rewrap::Source>& source) {
    return source && (source->scheme.mode == Mode::key_wrap || source->scheme.mode == Mode::key_wrap_pad);
}

class Rewrapper final : public Worker {
public:
    Rewrapper(ByteView storage_key, const std::optional<Rewrap::Source>& source)
        : source_(source), storage_(BlockCipher::aes, Mode::ecb, Direction::encrypt, storage_key) {
        if (source) opening_.emplace(source->scheme.cipher, Mode::ecb, Direction::decrypt, source->key);
    }

    Status process(const Inputs& inputs, ByteSpan& output) override {
        const std::optional<Secret> key = open(inputs[0]);
        if (!key || key->size() + wrapping_overhead != output.size()) return Status::bad_key;
        std::ranges::copy(run_key_wrap(storage_, Direction::encrypt, true, {}, *key).value(), output.begin());
        return Status::ok;
    }

private:
    std::optional<Secret> open(ByteView given) {
        if (!source_ || !opening_) return to_secret(given);
        const CipherScheme& scheme = source_->scheme;
        if (is_wrapping(source_))
            return run_key_wrap(*opening_, Direction::decrypt, scheme.mode == Mode::key_wrap_pad, {}, given);
        Secret key(given.size());
        opening_->run(given, key.data());
        // Each key starts from the IV, and setting that in a context would cost more than the cipher does.
        const std::size_t block = scheme.iv.size();
        for (std::size_t i = 0; i < key.size() && scheme.mode == Mode::cbc; i++)
            key[i] ^= i < block ? scheme.iv[i] : given[i - block];
        return key;
    }

    const std::optional<Rewrap::Source>& source_;
    Blocks storage_;
    std::optional<Blocks> opening_;
};

} // namespace

std::span<const Column> Rewrap::columns() const {
    static constexpr std::array<Column, 1> key{{{.is_secret = true}}};
    return key;
}

Admission Rewrap::admit(const Inputs& inputs) const {
    const std::size_t size = inputs[0].size() + (is_wrapping(source_) ? 0 : wrapping_overhead);
    if (size != 16 + wrapping_overhead && size != 32 + wrapping_overhead) return {Status::bad_length};
    return {Status::ok, size};
}

std::shared_ptr<Worker> Rewrap::worker() const { return std::make_shared<Rewrapper>(storage_key_, source_); }

} // namespace clhsm::host
