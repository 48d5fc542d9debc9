// Digests and MACs.
#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/objects/keys.h"
#include "host/crypto/mac.h"

namespace clhsm::emulator {
namespace {

constexpr std::size_t min_mac_size = 4;

// The first `size` bytes of what a Hasher, a Mac or the like makes of the data.
template <class Summer>
class SumCall final : public Call {
public:
    // The key is held for the sake of a summer that is borrowed from it.
    SumCall(ObjectPointer key, std::shared_ptr<Summer> summer, std::size_t size)
        : key_(std::move(key)), summer_(std::move(summer)), size_(size) {}

    void update(ByteView part, ByteSpan /*output*/) override { summer_->update(part); }
    std::size_t final_size(ByteView /*last*/) const override { return size_; }

    Outcome finish(ByteView last, ByteSpan output) override {
        if (output.size() < size_) return {CKR_BUFFER_TOO_SMALL, size_};
        std::array<std::uint8_t, 64> sum{};
        if (size_ > sum.size()) { // only SHAKE's is, and that is never cut
            summer_->update(last).finish(output.first(size_));
            return {CKR_OK, size_};
        }
        summer_->update(last).finish(sum);
        std::copy_n(sum.begin(), size_, output.begin());
        wipe(sum.data(), sum.size());
        return {CKR_OK, size_};
    }

    CK_RV verify(ByteView last, ByteView signature) override {
        if (signature.size() != size_) return CKR_SIGNATURE_LEN_RANGE;
        Secret expected(size_);
        finish(last, expected);
        return host::same_secrets(expected, signature) ? CKR_OK : CKR_SIGNATURE_INVALID;
    }

private:
    ObjectPointer key_;
    std::shared_ptr<Summer> summer_;
    std::size_t size_;
};

// FIPS 113: the last block of CBC, over data that is padded with zeros.
class CbcMac {
public:
    CbcMac(host::BlockCipher cipher, ByteView key)
        : cipher_(cipher, host::Mode::ecb, host::Direction::encrypt, key), block_(host::block_size_of(cipher)) {}

    CbcMac& update(ByteView bytes) {
        for (const std::uint8_t byte : bytes) {
            if (used_ == block_.size()) cipher_.run(block_, block_.data());
            used_ %= block_.size();
            block_[used_++] ^= byte;
        }
        return *this;
    }

    void finish(ByteSpan mac) { cipher_.run(block_, mac.data()); }

private:
    host::Blocks cipher_;
    Secret block_;
    std::size_t used_ = 0;
};

// A keyed context, with the mechanism that it was set up for.
struct KeptMac {
    std::optional<host::Mac> mac;
    CK_MECHANISM_TYPE mechanism = 0;
};

std::size_t mac_size(const MechanismRequest& request, bool is_general, std::size_t usual, std::size_t most) {
    if (!is_general) require_no_parameters(request.given);
    const std::size_t size = is_general ? read_structure<CK_ULONG>(request.given) : usual;
    require_parameter(size >= min_mac_size && size <= most,
                      "a MAC has at least 4 bytes, and at most a whole block or digest");
    return size;
}

template <class Algorithm>
std::unique_ptr<Call> start_mac(const MechanismRequest& request, Algorithm algorithm, std::size_t size) {
    const auto kept = request.key->spares().borrow<KeptMac>([] { return std::make_shared<KeptMac>(); });
    if (kept->mac && kept->mechanism == request.mechanism.type) {
        kept->mac->restart();
    } else {
        kept->mac.emplace(algorithm, request.secret());
        kept->mechanism = request.mechanism.type;
    }
    return std::make_unique<SumCall<host::Mac>>(request.key, std::shared_ptr<host::Mac>(kept, &*kept->mac), size);
}

std::unique_ptr<Call> start_digest(const MechanismRequest& request) {
    require_no_parameters(request.given);
    const host::Hash hash = request.mechanism.hash.value();
    return std::make_unique<SumCall<host::Hasher>>(nullptr, std::make_shared<host::Hasher>(hash),
                                                   host::digest_size(hash));
}

std::unique_ptr<Call> start_shake(const MechanismRequest& request) {
    const CK_ULONG size = read_structure<CK_SHAKE_PARAMS>(request.given).ulOutputLen;
    require_parameter(size >= 1 && size <= host::max_item_bytes, "SHAKE gives 1 to 65,536 bytes");
    return std::make_unique<SumCall<host::Hasher>>(
        nullptr, std::make_shared<host::Hasher>(request.mechanism.hash.value(), size), size);
}

// Version 2.40 has the IV alone for its parameter, and later ones GCM's parameters.
std::unique_ptr<Call> start_gmac(const MechanismRequest& request) {
    const GivenMechanism& given = request.given;
    constexpr std::size_t bare_iv_size = 12;
    const host::CipherScheme scheme =
        given.parameter_size() == bare_iv_size
            ? host::CipherScheme{.iv = to_bytes(read_bytes(given, given.parameters(), bare_iv_size))}
            : read_cipher(given, CKM_AES_GMAC, given.parameters(), given.parameter_size());
    require_parameter(!scheme.iv.empty(), "GMAC needs an IV");
    const auto mac = std::make_shared<host::Mac>(request.secret(), scheme.iv);
    mac->update(scheme.associated_data);
    return std::make_unique<SumCall<host::Mac>>(nullptr, mac, scheme.tag_size);
}

template <bool is_general>
std::unique_ptr<Call> start_hmac(const MechanismRequest& request) {
    const host::Hash hash = request.mechanism.hash.value();
    return start_mac(request, hash, mac_size(request, is_general, host::digest_size(hash), host::digest_size(hash)));
}

template <host::BlockCipher cipher>
std::unique_ptr<Call> start_block_mac(const MechanismRequest& request) {
    const CK_MECHANISM_TYPE type = request.mechanism.type;
    const std::size_t block = host::block_size_of(cipher);
    const bool is_general_cmac = type == CKM_AES_CMAC_GENERAL || type == CKM_DES3_CMAC_GENERAL;
    const bool is_general = is_general_cmac || type == CKM_AES_MAC_GENERAL || type == CKM_DES3_MAC_GENERAL;
    if (is_general_cmac || type == CKM_AES_CMAC || type == CKM_DES3_CMAC)
        return start_mac(request, cipher, mac_size(request, is_general, block, block));
    return std::make_unique<SumCall<CbcMac>>(nullptr, std::make_shared<CbcMac>(cipher, request.secret()),
                                             mac_size(request, is_general, block / 2, block));
}

} // namespace

constexpr Family families::digest{CKF_DIGEST, {}, 0, 0, nullptr, start_digest};
constexpr Family families::shake{CKF_DIGEST, {}, 0, 0, nullptr, start_shake};
constexpr Family families::hmac{signs, only(CKK_GENERIC_SECRET), 1, max_secret_key_size, nullptr, start_hmac<false>};
constexpr Family families::general_hmac{signs,   only(CKK_GENERIC_SECRET), 1, max_secret_key_size,
                                        nullptr, start_hmac<true>};
constexpr Family families::aes_mac{signs, only(CKK_AES), 16, 32, nullptr, start_block_mac<host::BlockCipher::aes>};
constexpr Family families::gmac{signs, only(CKK_AES), 16, 32, nullptr, start_gmac};
constexpr Family families::des3_mac{
    signs, {CKK_DES3, CKK_DES2}, 16, 24, nullptr, start_block_mac<host::BlockCipher::triple_des>};

} // namespace clhsm::emulator
