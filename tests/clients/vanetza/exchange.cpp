// Signed CAMs between Vanetza's own backend and clhsm's, in both directions. It prints those that clhsm's signs.
// Usage: vanetza-exchange LABEL, for a P-256 key in the token.
#include "clients/vanetza/vanetza.h"
#include "support/text.h"

#include <vanetza/common/its_aid.hpp>
#include <vanetza/common/manual_runtime.hpp>
#include <vanetza/common/stored_position_provider.hpp>
#include <vanetza/security/straight_verify_service.hpp>
#include <vanetza/security/v3/certificate_validator.hpp>
#include <vanetza/security/v3/naive_certificate_provider.hpp>
#include <vanetza/security/v3/sign_service.hpp>
#include <vanetza/security/v3/static_certificate_provider.hpp>

#include <iostream>

namespace {

using namespace vanetza;
using namespace vanetza::security;

void insist(bool condition, const char* what) {
    if (!condition) throw std::runtime_error(what);
}

struct Station {
    Station(Backend& own, const v3::Certificate& certificate, const PrivateKey& key) : backend(own) {
        certificates.reset(new v3::StaticCertificateProvider(certificate, key));
    }

    v3::SecuredMessage sign(const ByteBuffer& payload) {
        v3::DefaultSignHeaderPolicy policy(clock, position, *certificates);
        v3::NullCertificateValidator validator;
        SignRequest request;
        request.its_aid = aid::CA;
        request.plain_message.layer(OsiLayer::Application) = ByteBuffer(payload);
        SignConfirm confirm =
            v3::StraightSignService(*certificates, backend, policy, validator).sign(std::move(request));
        insist(confirm.secured_message.has_value(), "a CAM was not signed");
        return boost::get<v3::SecuredMessage>(*confirm.secured_message);
    }

    VerificationReport verify(const ByteBuffer& bytes) {
        v3::SecuredMessage message;
        insist(message.decode(bytes), "a CAM cannot be decoded");
        return boost::get<VerificationReport>(StraightVerifyService(clock, backend, position).verify(message).report);
    }

    ManualRuntime clock{Clock::at("2024-01-01 00:00")};
    StoredPositionProvider position;
    Backend& backend;
    std::unique_ptr<v3::CertificateProvider> certificates;
};

ByteBuffer exchange(Station& from, Station& to) {
    const ByteBuffer cam = from.sign({'c', 'a', 'm'}).encode();
    insist(to.verify(cam) == VerificationReport::Success, "a CAM was refused");
    ByteBuffer altered = cam;
    altered.back() ^= 1;
    insist(to.verify(altered) == VerificationReport::False_Signature, "an altered CAM was not refused");
    return cam;
}

// Vanetza's test authority certifies only its own key, so this puts the token's in. No chain is checked here.
v3::Certificate certificate_for(v3::Certificate ticket, const PublicKey& key) {
    auto& point = ticket->toBeSigned.verifyKeyIndicator.choice.verificationKey.choice.ecdsaNistP256;
    ASN_STRUCT_RESET(asn_DEF_Vanetza_Security_EccP256CurvePoint, &point);
    point.present = (key.y.back() & 1) != 0 ? Vanetza_Security_EccP256CurvePoint_PR_compressed_y_1
                                            : Vanetza_Security_EccP256CurvePoint_PR_compressed_y_0;
    OCTET_STRING_fromBuf(&point.choice.compressed_y_0, reinterpret_cast<const char*>(key.x.data()), 32);
    return ticket;
}

} // namespace

int main(int argc, char** argv) try {
    insist(argc == 2, "usage: vanetza-exchange LABEL");
    const std::unique_ptr<Backend> theirs = create_backend_or_throw("OpenSSL");
    clhsm::VanetzaBackend ours;
    const ManualRuntime clock(Clock::at("2024-01-01 00:00"));
    v3::NaiveCertificateProvider authority(clock);
    Station plain(*theirs, authority.own_certificate(), authority.own_private_key());
    Station guarded(ours, certificate_for(authority.own_certificate(), ours.public_key(argv[1])),
                    ours.private_key(argv[1]));
    Station from_file(ours, authority.own_certificate(), authority.own_private_key());

    for (const ByteBuffer& cam : {exchange(guarded, plain), exchange(from_file, plain), exchange(plain, guarded)})
        std::cout << clhsm::to_hex(cam) << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
