#include "clients/rsu/trust/signer.h"

#include "clients/rsu/format/curves.h"

#include <random>

namespace clhsm::rsu {

Signer::Signer(const Certificate& certificate, const Edits& edits)
    : hash(hash_of_certificate(certificate, edits)),
      key(certificate.is_implicit ? ShortBytes() : ShortBytes::of(certificate.key)),
      curve(certificate.curve),
      is_implicit(certificate.is_implicit),
      is_etsi_ticket(
          !certificate.may_request && certificate.issue_permissions.empty() &&
          (certificate.id_kind == Certificate::IdKind::none || certificate.id_kind == Certificate::IdKind::name)),
      assurance(certificate.assurance),
      id(id_of(hash.view())),
      start(certificate.start),
      end(certificate.end),
      app_permissions(to_bytes(certificate.app_permissions)),
      twin_id(id),
      issuer_id(certificate.issuer),
      craca(certificate.craca),
      crl_series(certificate.crl_series),
      linkage(certificate.linkage()),
      region(certificate.region.empty() ? nullptr : std::make_shared<Region>(certificate.region)),
      issue_permissions(to_bytes(certificate.issue_permissions)),
      app_extensions(to_bytes(certificate.app_extensions)),
      issue_extensions(to_bytes(certificate.issue_extensions)) {
    if (is_implicit) return;
    Bytes twin = canonical(certificate.whole, edits);
    const Bytes s = negated_scalar(certificate.signature.curve, certificate.signature.s);
    std::copy_backward(s.begin(), s.end(), twin.end());
    twin_id = id_of(hash_of(hash.size, twin).view());
}

std::uint64_t IdHash::secret_factor() {
    static const std::uint64_t drawn = std::uint64_t{std::random_device()()} << 32 | std::random_device()() | 1;
    return drawn;
}

} // namespace clhsm::rsu
