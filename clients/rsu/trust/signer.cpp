#include "clients/rsu/trust/signer.h"

#include "clients/rsu/format/curves.h"
#include "clients/rsu/format/permissions.h"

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
      twin_id(id),
      issuer_id(certificate.issuer),
      craca(certificate.craca),
      crl_series(certificate.crl_series),
      linkage(certificate.linkage()),
      region(certificate.region.empty() ? nullptr : std::make_shared<Region>(certificate.region)),
      app_permissions(to_bytes(certificate.app_permissions)),
      issue_permissions(to_bytes(certificate.issue_permissions)),
      app_extensions(to_bytes(certificate.app_extensions)),
      issue_extensions(to_bytes(certificate.issue_extensions)) {
    auto* place = at_hand.begin();
    for (const Permission& permission : permissions_in(app_permissions)) {
        if (place == at_hand.end() || permission.ssp.size() > place->ssp.size()) continue;
        *place = {permission.psid, static_cast<std::uint8_t>(permission.ssp.size())};
        std::ranges::copy(permission.ssp, (place++)->ssp.begin());
    }
    if (is_implicit) return;
    Bytes twin = canonical(certificate.whole, edits);
    const Bytes s = negated_scalar(certificate.signature.curve, certificate.signature.s);
    std::copy_backward(s.begin(), s.end(), twin.end());
    twin_id = id_of(hash_of(hash.size, twin).view());
}

std::optional<ByteView> Signer::ssp_for(std::uint32_t psid) const {
    for (const AtHand& one : at_hand) {
        if (one.psid == psid && one.ssp_size != UINT8_MAX) return ByteView(one.ssp).first(one.ssp_size);
    }
    return permission_for(psid, app_permissions);
}

std::uint64_t IdHash::secret_factor() {
    static const std::uint64_t drawn = std::uint64_t{std::random_device()()} << 32 | std::random_device()() | 1;
    return drawn;
}

} // namespace clhsm::rsu
