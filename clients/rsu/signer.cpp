#include "clients/rsu/signer.h"

#include "clients/rsu/curves.h"

namespace clhsm::rsu {

Signer::Signer(const Certificate& certificate, const Edits& edits)
    : hash(hash_of_certificate(certificate, edits)),
      key(certificate.is_implicit ? ShortBytes() : ShortBytes::of(certificate.key)),
      curve(certificate.curve),
      is_implicit(certificate.is_implicit),
      id(id_of(hash.view())),
      twin_id(id),
      issuer_id(certificate.issuer),
      start(certificate.start),
      end(certificate.end),
      app_permissions(to_bytes(certificate.app_permissions)),
      issue_permissions(to_bytes(certificate.issue_permissions)) {
    if (is_implicit) return;
    Bytes twin = canonical(certificate.whole, edits);
    const Bytes s = negated_scalar(certificate.signature.curve, certificate.signature.s);
    std::copy_backward(s.begin(), s.end(), twin.end());
    twin_id = id_of(hash_of(hash.size, twin).view());
}

} // namespace clhsm::rsu
