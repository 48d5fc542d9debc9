// The modes of AES and triple DES.
#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"

namespace clhsm::emulator {
namespace {

class CipherCall final : public Call {
public:
    CipherCall(Use use, std::unique_ptr<host::Cipher> cipher, Bytes trailer)
        : use_(use), cipher_(std::move(cipher)), trailer_(std::move(trailer)) {}

    std::size_t part_size(std::size_t input_size) const override { return checked(cipher_->part_size(input_size)); }
    void update(ByteView part, ByteSpan output) override {
        held_ += part.size() - part_size(part.size());
        cipher_->update(part, output);
    }
    std::size_t held_size() const override { return held_; }

    std::size_t final_size(ByteView last) const override {
        return checked(cipher_->final_size(last.size())) + trailer_.size();
    }

    Outcome finish(ByteView last, ByteSpan output) override {
        const std::size_t most = final_size(last);
        if (!trailer_.empty() && most > output.size()) return {CKR_BUFFER_TOO_SMALL, most};
        const std::optional<std::size_t> size = cipher_->finish(last, output);
        if (!size) return {decryption_code(use_)};
        if (*size > output.size()) return {CKR_BUFFER_TOO_SMALL, *size};
        std::copy(trailer_.begin(), trailer_.end(), output.subspan(*size).begin());
        return {CKR_OK, *size + trailer_.size()};
    }

private:
    std::size_t checked(std::optional<std::size_t> size) const {
        if (!size)
            throw Error(length_code(use_), "the data's length does not suit the mode, or would overflow its counter");
        return *size;
    }

    Use use_;
    std::unique_ptr<host::Cipher> cipher_;
    Bytes trailer_;
    std::size_t held_ = 0;
};

std::unique_ptr<Call> start(const MechanismRequest& request) {
    host::CipherScheme scheme =
        read_cipher(request.given, request.mechanism.type, request.given.parameters(), request.given.parameter_size());
    const bool encrypts = request.use == Use::encrypt || request.use == Use::wrap;
    // A Luna draws the IV that it is not given, and puts it after the tag.
    Bytes trailer;
    if (scheme.mode == host::Mode::gcm && scheme.iv.empty()) {
        require_parameter(encrypts, "GCM needs its IV to decrypt");
        trailer.resize(host::aes_block_size);
        host::fill_random(trailer);
        scheme.iv = trailer;
    }
    const auto direction = encrypts ? host::Direction::encrypt : host::Direction::decrypt;
    return std::make_unique<CipherCall>(request.use, host::make_cipher(scheme, direction, request.secret()),
                                        std::move(trailer));
}

} // namespace

constexpr Family families::aes{encrypts_and_wraps, only(CKK_AES), 16, 32, nullptr, start};
constexpr Family families::des3{encrypts_and_wraps, {CKK_DES3, CKK_DES2}, 16, 24, nullptr, start};

} // namespace clhsm::emulator
