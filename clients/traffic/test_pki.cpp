#include "clients/traffic/test_pki.h"

#include "clients/rsu/format/encoding.h"
#include "clients/rsu/format/revocation_lists.h"
#include "clients/rsu/format/times.h"
#include "clients/rsu/format/trust_lists.h"

namespace clhsm::traffic {
namespace {

using rsu::Number;
using rsu::require_openssl;
using rsu::Writer;

struct KeyPair {
    explicit KeyPair(Curve curve) {
        const EC_GROUP* group = rsu::group_of(curve);
        const rsu::CurvePoint product(EC_POINT_new(group));
        require_openssl(scalar && product && BN_priv_rand_range(scalar.get(), EC_GROUP_get0_order(group)) == 1 &&
                        EC_POINT_mul(group, product.get(), scalar.get(), nullptr, nullptr, nullptr) == 1);
        point = rsu::encode_point(curve, product.get(), POINT_CONVERSION_COMPRESSED);
    }

    Number scalar{BN_new()};
    Bytes point;
};

// (a * b + c) / divisor, modulo the curve's order.
Bytes combined(Curve curve, const BIGNUM* a, const BIGNUM* b, const BIGNUM* c, const BIGNUM* divisor) {
    const BIGNUM* order = EC_GROUP_get0_order(rsu::group_of(curve));
    const Handle<BN_CTX, BN_CTX_free> numbers(BN_CTX_new());
    const Number result(BN_new());
    const Number inverse(BN_mod_inverse(nullptr, divisor, order, numbers.get()));
    require_openssl(numbers && result && inverse && BN_mul(result.get(), a, b, numbers.get()) == 1 &&
                    BN_add(result.get(), result.get(), c) == 1 &&
                    BN_mod_mul(result.get(), result.get(), inverse.get(), order, numbers.get()) == 1);
    return rsu::bytes_of_number(result.get(), size_on(curve));
}

// By the formula, since OpenSSL does not give out the point behind r.
struct OwnSignature {
    OwnSignature(const Holder& signer, const rsu::ShortBytes& digest) : curve(signer.curve), nonce(curve) {
        s = combined(curve, rsu::number_of(x()).get(), rsu::number_of(signer.private_key).get(),
                     rsu::number_of(digest.view()).get(), nonce.scalar.get());
    }

    ByteView x() const { return ByteView(nonce.point).subspan(1); }
    rsu::Signature view(bool shows_point) const {
        return {curve, {shows_point ? nonce.point[0] : std::uint8_t{0}, x()}, s};
    }

    Curve curve;
    KeyPair nonce;
    Bytes s;
};

struct Grant {
    std::uint32_t psid = 0;
    Bytes ssp;
    bool is_bitmap = true;
};

std::vector<Grant> usual_grants() {
    std::vector<Grant> grants(usual_psids.size());
    std::ranges::transform(usual_psids, grants.begin(), [](std::uint32_t psid) { return Grant{psid, {1, 0, 0}}; });
    return grants;
}

struct Subject {
    Curve curve;
    ByteView point;
    Validity validity;
    bool is_implicit = false;
    std::string_view name{};
    std::vector<Grant> grants = usual_grants();
    unsigned steps_to_vehicles = 0; // for an authority
    bool has_region = false;
    std::optional<rsu::Linkage> linkage{};
    ByteView craca{}; // the hash of the root that revokes its linkage value
};

Bytes to_be_signed_certificate(const Subject& subject) {
    enum : unsigned { region = 0x40, app = 0x10, issue = 0x08, has_ssp = 0x80, has_least_length = 0x80, hours = 4 };
    Writer writer;
    writer.number((subject.has_region ? region : 0U) | (subject.grants.empty() ? 0U : app) |
                  (subject.steps_to_vehicles != 0 ? issue : 0U));
    if (subject.linkage) {
        writer.choice(0).number(0).number(subject.linkage->period, 2).raw(subject.linkage->value);
        writer.raw(subject.craca.last(3)).number(pseudonym_series, 2);
    } else {
        (subject.name.empty() ? writer.choice(3) : writer.choice(1).octets(bytes_of(subject.name))).number(0, 3 + 2);
    }
    writer.number(rsu::from_system_time(subject.validity.start) / rsu::microseconds_per_second, 4);
    writer.choice(hours).number(subject.validity.hours, 2);
    if (subject.has_region) writer.choice(3).whole_number(1).choice(0).number(test_country, 2);
    if (!subject.grants.empty()) writer.whole_number(subject.grants.size());
    for (const Grant& grant : subject.grants) {
        writer.number(has_ssp).whole_number(grant.psid).choice(grant.is_bitmap ? 1 : 0);
        writer.octets(grant.is_bitmap ? Writer().octets(grant.ssp).bytes : grant.ssp);
    }
    if (subject.steps_to_vehicles != 0) { // for all PSIDs; a length of 1 is the default
        writer.whole_number(1).number(subject.steps_to_vehicles > 1 ? has_least_length : 0U).choice(1);
        if (subject.steps_to_vehicles > 1) writer.whole_number(subject.steps_to_vehicles);
    }
    const Bytes point = Writer().choice(subject.point[0]).raw(subject.point.subspan(1)).bytes;
    if (subject.is_implicit) {
        writer.choice(1).raw(point);
    } else {
        write_on_curve(writer.choice(0), subject.curve, point);
    }
    return std::move(writer.bytes);
}

// `holder` has the private key of the subject's point. An issuer with no certificate yet signs its own.
void give_certificate(Holder& holder, const Subject& subject, const Holder& issuer) {
    const bool is_wide = size_on(issuer.curve) == 48;
    const bool is_own = issuer.certificate.empty();
    Writer writer;
    writer.number(subject.is_implicit ? 0 : 0x80).number(3).number(subject.is_implicit ? 1 : 0);
    if (is_own) {
        writer.choice(1).number(is_wide ? 1 : 0);
    } else {
        (is_wide ? writer.choice(2).number(sizeof(rsu::Id)) : writer.choice(0))
            .raw(issuer.hash.view().last(sizeof(rsu::Id)));
    }
    const Bytes contents = to_be_signed_certificate(subject);
    writer.raw(contents);
    const rsu::ShortBytes digest =
        signed_digest(contents, {}, is_own ? rsu::hash_of(size_on(issuer.curve), {}) : issuer.hash);
    if (subject.is_implicit) {
        holder.private_key =
            combined(holder.curve, rsu::number_of(digest.view()).get(), rsu::number_of(holder.private_key).get(),
                     rsu::number_of(issuer.private_key).get(), BN_value_one());
    } else {
        write_signature(writer, OwnSignature(issuer, digest).view(false));
    }
    holder.certificate = std::move(writer.bytes);
    holder.hash = rsu::hash_of(size_on(holder.curve), holder.certificate);
}

Holder new_holder(Subject subject, const Holder* issuer) {
    const KeyPair pair(subject.curve);
    Holder holder{subject.curve, rsu::bytes_of_number(pair.scalar.get(), size_on(subject.curve))};
    subject.point = pair.point;
    give_certificate(holder, subject, issuer != nullptr ? *issuer : holder);
    return holder;
}

} // namespace

Bytes Holder::sign_message(ByteView to_be_signed, bool with_certificate, bool shows_point) const {
    const OwnSignature signature(*this, signed_digest(to_be_signed, {}, hash));
    return signed_message(to_be_signed, with_certificate ? certificate : ByteView(), rsu::id_of(hash.view()),
                          signature.view(shows_point));
}

TestPki::TestPki(Curve curve, Validity validity) {
    const std::vector<Grant> for_lists{{rsu::ieee_crl_psid, {0, 1, 0, 1, 1, 0, pseudonym_series}, false},
                                       {rsu::etsi_crl_psid, {1}},
                                       {rsu::etsi_ctl_psid, {1, 0x38}}};
    root_ = new_holder({curve, {}, validity, false, "clhsm test root", for_lists, 2}, nullptr);
    authority_ = new_holder({curve, {}, validity, false, "clhsm test authority", {}, 1, true}, &root_);
}

Holder TestPki::issue(bool is_implicit, Validity validity, const std::optional<rsu::Linkage>& linkage) const {
    if (is_implicit && size_on(authority_.curve) != 32)
        throw std::invalid_argument("implicit certificates need a 256-bit curve");
    return new_holder({authority_.curve,
                       {},
                       validity,
                       is_implicit,
                       {},
                       usual_grants(),
                       0,
                       linkage.has_value(),
                       linkage,
                       root_.hash.view()},
                      &authority_);
}

Bytes TestPki::certify(Curve curve, ByteView key, Validity validity) const {
    Holder holder{curve};
    give_certificate(holder, {curve, key, validity, false, "clhsm test unit"}, authority_);
    return holder.certificate;
}

TestPki TestPki::impostor() const {
    TestPki copy = *this;
    copy.authority_.private_key =
        rsu::bytes_of_number(KeyPair(authority_.curve).scalar.get(), size_on(authority_.curve));
    return copy;
}

Holder new_manager(Curve curve, Validity validity) {
    return new_holder({curve, {}, validity, false, "clhsm test manager", {{rsu::etsi_ctl_psid, {1, 0xc8}}}}, nullptr);
}

Holder new_elector(Validity validity) {
    return new_holder(
        {Curve::p384, {}, validity, false, "clhsm test elector", {{rsu::management_psid, {0x80, 0, 2}, false}}},
        nullptr);
}

} // namespace clhsm::traffic
