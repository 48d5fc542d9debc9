#include "clients/rsu/signing/identity.h"

#include "clients/rsu/format/encoding.h"
#include "clients/rsu/signing/installing.h"
#include "support/text.h"

namespace clhsm::rsu {
namespace {

Profiles profiles_of(Verifier& verifier) {
    Profiles copy(0);
    verifier.with_profiles([&](const Profiles& profiles) { copy = profiles; });
    return copy;
}

void require_sound(const clhsm_rsu_signing& signing) {
    if (signing.payload_size > CLHSM_RSU_MAX_MESSAGE - CLHSM_RSU_SIGNING_OVERHEAD)
        throw std::invalid_argument("a payload has at most 61,184 bytes");
    if (signing.expiry_time != 0 && signing.expiry_time <= signing.time)
        throw std::invalid_argument("the expiry time is not after the message's time");
    if (signing.has_location != 0 && (signing.latitude < -900000000 || signing.latitude > 900000001 ||
                                      signing.longitude < -1799999999 || signing.longitude > 1800000001))
        throw std::invalid_argument("the location is not on Earth");
    if (signing.wanted_count > 8) throw std::invalid_argument("a message asks for at most 8 certificates");
}

} // namespace

Identity::Identity(Verifier& verifier, client::Link& link, ByteView certificate, std::string key_label)
    : profiles_(profiles_of(verifier)), link_(link) {
    const SignerPointer signer = own_signer(verifier, certificate, false);
    credentials_.emplace_back(new Credential{to_bytes(certificate), *signer, {link, std::move(key_label)}});
    credentials_.back()->key.require_pair_of(*signer, verifier.link());
}

Identity::Identity(Verifier& verifier, client::Link& link, std::string label)
    : profiles_(profiles_of(verifier)), link_(link), label_(std::move(label)) {
    read_token();
    if (credentials_.empty()) throw Unfit("the token has no certificate with the label " + in_quotes(*label_));
}

void Identity::read_token() {
    std::vector<std::shared_ptr<Credential>> all;
    for (const StoredCertificate& stored : certificates_under(link_, label_.value_or(""))) {
        const WholeCertificate whole(stored.encoded);
        all.emplace_back(new Credential{stored.encoded, {whole, whole.edits}, {link_, stored.key_label}});
        all.back()->signer.curve = stored.curve;
    }
    std::ranges::sort(all, std::greater(),
                      [](const auto& one) { return std::pair(one->signer.start, one->signer.id); });
    credentials_ = std::move(all);
}

std::shared_ptr<Identity::Credential> Identity::credential_for(std::uint32_t psid, Time time) {
    const auto permits = [&](const auto& one) { return one->signer.ssp_for(psid).has_value(); };
    const auto fits = [&](const auto& one) {
        return time >= one->signer.start && time < one->signer.end && permits(one);
    };
    const std::lock_guard lock(mutex_);
    if (label_ && std::ranges::none_of(credentials_, fits)) read_token(); // more may have come
    if (const auto found = std::ranges::find_if(credentials_, fits); found != credentials_.end()) return *found;
    const std::string which = label_ ? "each certificate with the label " + in_quotes(*label_) : "the certificate";
    if (std::ranges::none_of(credentials_, permits))
        throw Unfit(which + " does not permit PSID " + std::to_string(psid));
    throw Unfit(which + " is not valid at that time");
}

Bytes Identity::sign(clhsm_rsu_signing signing) {
    if (signing.time == 0) signing.time = system_time_now();
    require_sound(signing);
    const std::shared_ptr<Credential> credential = credential_for(signing.psid, from_system_time(signing.time));
    const Signer& signer = credential->signer;
    const std::uint64_t form = profiles_.of(signing.psid).form;

    const Bytes data = to_be_signed_data(signing, form != CLHSM_RSU_ANY_FORM);
    const Bytes pair = credential->key.sign(signed_digest(data, {}, signer.hash).view(), signer.curve);
    Bytes message = signed_message(data, signing.with_certificate != 0 ? credential->certificate : ByteView(),
                                   signer.id, signature_of(pair, signer.curve));
    const char* fault = nullptr;
    Reader reader(message, fault);
    if (const char* flaw = why_misformed(Envelope(reader).message, signer, form))
        throw Unfit(std::string("receivers would refuse the message: ") + flaw);
    return message;
}

} // namespace clhsm::rsu
