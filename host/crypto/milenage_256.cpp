// MILENAGE-256 (TS 35.235). Each length is part of its function's input.
#include "host/crypto/aka.h"
#include "host/crypto/rijndael.h"

namespace clhsm::host {
namespace {

using Block = Rijndael256::Block;

void add(Block& sum, ByteView bytes, std::size_t at = 0) {
    for (std::size_t i = 0; i < bytes.size(); i++) sum.at(at + i) ^= bytes[i];
}

class Milenage256 final : public AkaFunctions {
public:
    Milenage256(ByteView constants, bool masks_by_mac)
        : constants_(to_secret(constants)), masks_by_mac_(masks_by_mac) {}

    ~Milenage256() override {
        for (Block* secret : {&opc_, &temp_, &work_}) wipe(secret->data(), secret->size());
    }

    void start(ByteView key, ByteView operator_key, bool is_derived, ByteView rand) override {
        work_ = {};
        add(work_, key);
        cipher_.rekey(work_);
        const auto is_long = static_cast<std::uint8_t>(key.size() / 32);
        lengths_ = (rand.size() - 2) | is_long;

        opc_ = {};
        if (!is_derived) {
            add(opc_, operator_key);
            cipher_.encrypt(opc_);
            opc_[0] ^= is_long;
            add(opc_, bytes_of("MILENAGE2.0"), 1);
            cipher_.encrypt(opc_);
        }
        add(opc_, operator_key);
        temp_ = opc_;
        add(temp_, rand);
        cipher_.encrypt(temp_);
    }

    void mac(ByteView sqn_and_amf, bool resynchronises, ByteSpan mac) override {
        const ByteView sqn = sqn_and_amf.first(sqn_and_amf.size() - amf_size);
        out(resynchronises ? 0 : 1, (sqn.size() - 5) << 5 | (mac.size() - 1), join({sqn_and_amf.last(amf_size), sqn}),
            mac);
    }

    void session(ByteSpan res, ByteSpan ck, ByteSpan ik, ByteSpan ak) override {
        out(2, res.size() - 1, {}, res);
        out(3, ck.size() - 1, {}, ck);
        out(4, ik.size() - 1, {}, ik);
        out(5, ak.size() - 5, {}, ak);
    }

    void resynchronisation_mask(ByteView mac, ByteSpan ak) override {
        if (!masks_by_mac_) return out(6, ak.size() - 5, {}, ak);
        out(7, (mac.size() - 1) << 3 | (ak.size() - 5), mac.first(std::min<std::size_t>(mac.size(), 30)), ak);
    }

private:
    // The first two bytes of a function's input give its index and the lengths. Its constant fills the second half.
    void out(std::size_t index, std::size_t own_lengths, ByteView data, ByteSpan result) {
        work_ = {static_cast<std::uint8_t>(index << 5 | lengths_), static_cast<std::uint8_t>(own_lengths)};
        add(work_, data, 2);
        add(work_, ByteView(constants_).subspan(16 * index, 16), 16);
        add(work_, temp_);
        add(work_, opc_);
        cipher_.encrypt(work_);
        add(work_, opc_);
        std::copy_n(work_.begin(), result.size(), result.begin());
    }

    Secret constants_;
    bool masks_by_mac_;
    Rijndael256 cipher_;
    std::size_t lengths_ = 0; // of RAND and the key
    Block opc_{};
    Block temp_{};
    Block work_{};
};

} // namespace

Secret standard_milenage_256_constants() {
    Secret constants(milenage_256_constants_size);
    for (std::size_t index = 1; index < 8; index++)
        constants[16 * index + 15] = static_cast<std::uint8_t>(1 << (index - 1));
    return constants;
}

std::unique_ptr<AkaFunctions> make_milenage_256(ByteView constants, bool masks_by_mac) {
    return std::make_unique<Milenage256>(constants, masks_by_mac);
}

} // namespace clhsm::host
