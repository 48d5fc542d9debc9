#include "host/operations/authentication.h"

#include "host/crypto/cipher.h"
#include "host/crypto/hmac_sha256.h"
#include "host/operations/authentication_kernels.h"

namespace clhsm::host {
namespace {

enum Tag : std::uint8_t { rand_tag = 1, res_tag, ck_tag, ik_tag, masked_sqn_tag, mac_tag, sqn_tag };

struct Part {
    Tag tag;
    std::size_t size;
};

std::vector<Part> parts_of(const AkaScheme& scheme) {
    const Part rand{rand_tag, rand_size};
    const Part masked{masked_sqn_tag, sqn_size};
    const Part mac{mac_tag, scheme.mac_size};
    if (scheme.result == AkaResult::sqn) return {{sqn_tag, sqn_size}};
    if (scheme.result == AkaResult::auts) return {rand, masked, mac};
    return {rand, {res_tag, scheme.res_size}, {ck_tag, scheme.ck_size}, {ik_tag, scheme.ik_size}, masked, mac};
}

std::unique_ptr<AkaFunctions> functions_of(const AkaScheme& scheme) {
    if (scheme.algorithm == AkaAlgorithm::tuak) return make_tuak(scheme.tuak_iterations);
    if (scheme.algorithm == AkaAlgorithm::milenage_256)
        return make_milenage_256(scheme.milenage_constants, scheme.masks_by_mac);
    return make_milenage(scheme.milenage_constants);
}

class Authenticator final : public Worker {
public:
    explicit Authenticator(const AkaScheme& scheme)
        : scheme_(scheme),
          storage_(BlockCipher::aes, Mode::ecb, Direction::decrypt, scheme.storage_key),
          functions_(functions_of(scheme)) {
        result_.reserve(256); // so that the views stay valid
        for (const Part& part : parts_of(scheme)) {
            if (scheme.is_tagged) append(result_, Bytes{part.tag, static_cast<std::uint8_t>(part.size)});
            result_.resize(result_.size() + part.size);
            parts_.at(part.tag) = ByteSpan(result_).last(part.size);
        }
    }

    Status process(const Inputs& inputs, ByteSpan& output) override {
        const auto [own_operator_key, wrapped_key, sqn, data] = first_inputs<4>(inputs);
        ByteView operator_key = own_operator_key.empty() ? scheme_.operator_key : own_operator_key;
        std::optional<Secret> unwrapped;
        if (scheme_.items_are_wrapped && !own_operator_key.empty()) {
            unwrapped = unwrap_exactly(storage_, own_operator_key, scheme_.operator_key_size());
            if (!unwrapped) return Status::bad_key;
            operator_key = *unwrapped;
        }
        const auto key = unwrap_exactly(storage_, wrapped_key, wrapped_key.size() - wrapping_overhead);
        if (!key) return Status::bad_key;

        functions_->start(*key, operator_key, scheme_.is_derived, data.first(rand_size));
        std::copy(scheme_.amf.begin(), scheme_.amf.end(), &sqn_and_amf_[sqn_size]);
        std::copy(sqn.begin(), sqn.end(), sqn_and_amf_.begin());
        if (scheme_.result != AkaResult::sqn) {
            answer(data);
        } else if (!recover(data.subspan(rand_size))) {
            return Status::bad_signature;
        }
        if (scheme_.kind) {
            derive(*scheme_.kind, output);
        } else {
            std::copy(result_.begin(), result_.end(), output.begin());
        }
        return Status::ok;
    }

private:
    void answer(ByteView rand) {
        const bool resynchronises = scheme_.result == AkaResult::auts;
        const ByteSpan masked = parts_[masked_sqn_tag];
        std::copy(rand.begin(), rand.end(), parts_[rand_tag].begin());
        functions_->mac(sqn_and_amf_, resynchronises, parts_[mac_tag]);
        if (resynchronises) {
            functions_->resynchronisation_mask(parts_[mac_tag], masked);
        } else {
            functions_->session(parts_[res_tag], parts_[ck_tag], parts_[ik_tag], masked);
        }
        for (std::size_t i = 0; i < sqn_size; i++) masked[i] ^= sqn_and_amf_.at(i);
    }

    void derive(VectorKind kind, ByteSpan output) {
        const ByteView keys(parts_[ck_tag].data(), scheme_.ck_size + scheme_.ik_size);
        HmacSha256 hmac(keys);
        write_vector(kind, scheme_.network,
                     {parts_[rand_tag], parts_[res_tag], keys, parts_[masked_sqn_tag],
                      ByteView(sqn_and_amf_).last(amf_size), parts_[mac_tag]},
                     hmac, output);
    }

    bool recover(ByteView auts) {
        const ByteSpan sqn = parts_[sqn_tag];
        functions_->resynchronisation_mask(auts.subspan(sqn_size), sqn);
        for (std::size_t i = 0; i < sqn_size; i++) sqn_and_amf_.at(i) = sqn[i] ^= auts[i];
        const auto matches = [&] {
            Secret expected(scheme_.mac_size);
            functions_->mac(sqn_and_amf_, true, expected);
            return same_secrets(expected, auts.subspan(sqn_size));
        };
        if (matches()) return true;
        // A SIM takes the AMF as zero (TS 33.102 section 6.3.3), whatever the network's vectors have.
        std::fill_n(&sqn_and_amf_[sqn_size], amf_size, 0);
        return matches();
    }

    const AkaScheme& scheme_;
    Blocks storage_;
    std::unique_ptr<AkaFunctions> functions_;
    std::array<std::uint8_t, sqn_size + amf_size> sqn_and_amf_{};
    Secret result_;
    std::array<ByteSpan, sqn_tag + 1> parts_{};
};

} // namespace

std::optional<Secret> unwrap_exactly(Blocks& ecb, ByteView wrapped, std::size_t size) {
    if (wrapped.size() != size + wrapping_overhead) return std::nullopt;
    std::optional<Secret> key = run_key_wrap(ecb, Direction::decrypt, true, {}, wrapped);
    return key && key->size() == size ? std::move(key) : std::nullopt;
}

Authenticate::Authenticate(AkaScheme scheme) : scheme_(std::move(scheme)) {
    for (const Part& part : parts_of(scheme_)) output_size_ += part.size + (scheme_.is_tagged ? 2 : 0);
    if (!scheme_.kind) return;
    output_size_ = rand_size + sqn_size + amf_size + scheme_.mac_size +
                   (scheme_.kind == VectorKind::umts ? scheme_.ck_size + scheme_.ik_size : derived_key_size) +
                   (scheme_.kind == VectorKind::five_g ? xres_star_size : scheme_.res_size);
}

// Only a vector is made from a RAND that nobody has seen yet.
std::span<const Column> Authenticate::columns() const {
    static constexpr std::array<Column, 4> resynchronising{{{.is_secret = true}}};
    return scheme_.result == AkaResult::vector ? vector_columns : resynchronising;
}

// Their pipeline has settled the algorithm, the form of the result, and every length but that of RES.
bool Authenticate::has_same_parameters(const Operation& other) const {
    const AkaScheme& theirs = dynamic_cast<const Authenticate&>(other).scheme_;
    return scheme_.kind == theirs.kind && scheme_.network == theirs.network && scheme_.res_size == theirs.res_size &&
           scheme_.tuak_iterations == theirs.tuak_iterations && scheme_.amf == theirs.amf &&
           scheme_.is_derived == theirs.is_derived && scheme_.items_are_wrapped == theirs.items_are_wrapped &&
           same_secrets(scheme_.storage_key, theirs.storage_key) &&
           same_secrets(scheme_.operator_key, theirs.operator_key) &&
           same_secrets(scheme_.milenage_constants, theirs.milenage_constants);
}

Admission Authenticate::admit(const Inputs& inputs) const {
    const auto [operator_key, key, sqn, data] = first_inputs<4>(inputs);
    const bool has_operator_key =
        operator_key.empty()
            ? !scheme_.operator_key.empty()
            : operator_key.size() == scheme_.operator_key_size() + (scheme_.items_are_wrapped ? wrapping_overhead : 0);
    const bool has_key =
        key.size() == 16 + wrapping_overhead || key.size() == scheme_.operator_key_size() + wrapping_overhead;
    if (!has_operator_key || !has_key) return {Status::bad_key};
    const std::size_t data_size = rand_size + (scheme_.result == AkaResult::sqn ? sqn_size + scheme_.mac_size : 0);
    if ((sqn.size() != sqn_size && sqn.size() != sqn_size + amf_size) || data.size() != data_size)
        return {Status::bad_length};
    return {Status::ok, output_size_};
}

std::shared_ptr<Worker> Authenticate::worker() const { return std::make_shared<Authenticator>(scheme_); }

const Pipeline* Authenticate::pipeline() const { return pipeline_for(scheme_); }

Secret Authenticate::kernel_key() const { return kernel_key_for(scheme_); }

} // namespace clhsm::host
