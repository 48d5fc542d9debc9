#include "clients/rsu/trust/list_checker.h"

#include "clients/rsu/format/curves.h"
#include "support/text.h"
#include "support/utc.h"

namespace clhsm::rsu {
namespace {

using Role = TrustList::Role;

// The North American PKI's first list names no quorum. It has five electors, of which three must sign.
constexpr std::size_t usual_quorum = 3;

const char* name_for(const std::string& what, const std::string& file, Time due = never) {
    const std::string date = utc_seconds(to_system_time(due) / microseconds_per_second);
    return lasting(what + (file.empty() ? "" : " in " + file) +
                   (due == never ? "" : ", due for renewal at " + date + "Z"));
}

std::optional<Id> signer_id_of(const Envelope& envelope) {
    const SignedMessage& message = envelope.message;
    return message.signer ? id_of_certificate(*message.signer, envelope.edits) : message.signer_digest;
}

bool is_elector(const Signer& anchor) {
    return !anchor.issuer_id && anchor.issue_permissions.empty() && !anchor.ssp_for(etsi_ctl_psid);
}

// An undated list cannot be held to a period.
bool is_valid_at(const Signer& signer, Time at) { return at == 0 || (at >= signer.start && at < signer.end); }

} // namespace

SignerPointer anchor_from(ByteView certificate) {
    const WholeCertificate whole(certificate);
    if (whole.is_implicit) throw Unfit("an implicit certificate has no key of its own, so trust its issuer");
    auto signer = std::make_shared<const Signer>(whole, whole.edits);
    if (!decode_point(signer->curve, signer->key.view())) throw Unfit("a certificate's key is not on its curve");
    return signer;
}

ListChecker::Found ListChecker::trusted_signer_of(const Envelope& envelope, Time at) const {
    const std::optional<Id> id = signer_id_of(envelope);
    if (!id) throw Unfit("the list names no certificate as its signer");
    const std::string who = "its signer " + hex_of(*id);
    SignerPointer signer = trust_.find_anchored(*id);
    if (!signer && !envelope.message.signer) return {nullptr, who + " is not known, or not trusted"};
    if (!signer) {
        Newcomers newcomers([&](Id wanted) { return trust_.find_anchored(wanted); }, true);
        const Newcomers::Candidate& candidate = *newcomers.add_chain(envelope.message.certificates);
        newcomers.check(link_);
        if (candidate.fault != nullptr) return {nullptr, who + " is not trusted: " + candidate.reason()};
        signer = candidate.signer;
    }
    const Standing standing = trust_.standing_of(*signer);
    if (standing.refusal) return {nullptr, who + " is refused: " + standing.refusal.detail};
    if (!is_valid_at(*signer, at) || at >= standing.end) return {nullptr, who + " was not valid when it was issued"};
    return {signer};
}

bool ListChecker::is_founded(const CtlSeries& series) const {
    return std::ranges::any_of(series.signers, [&](Id id) { return holdings_.anchors.contains(id); });
}

// The user's own anchor, or a successor that such a one has listed.
ListChecker::Found ListChecker::manager_of(const Envelope& envelope, Time at) const {
    const Id id = signer_id_of(envelope).value_or(0);
    SignerPointer signer = holdings_.anchors.contains(id) ? holdings_.anchors.at(id) : nullptr;
    const CtlSeries* series = find_series(CtlSeries::Kind::managers, id);
    if (!signer && series != nullptr && is_founded(*series)) {
        const auto entry = series->entries.find(id);
        if (entry != series->entries.end() && entry->second.role == Role::manager) signer = entry->second.signer;
    }
    const std::string who = "its trust list manager " + hex_of(id);
    if (!signer || trust_.refusal_of(id)) return {nullptr, who + " is not trusted"};
    return is_valid_at(*signer, at) ? Found{signer} : Found{nullptr, who + " was not valid when it was issued"};
}

ByteView ListChecker::require_signature(const Signer& signer, const Envelope& envelope) const {
    if (!is_signed_by(link_, signer, envelope)) throw Unfit("the list's signature is wrong");
    const std::optional<ByteView> ssp = signer.ssp_for(envelope.message.psid);
    if (!ssp) throw Unfit("the list's signer lacks PSID " + std::to_string(envelope.message.psid));
    return *ssp;
}

CtlSeries* ListChecker::find_series(CtlSeries::Kind kind, std::uint64_t key) const {
    CtlSeries* found = nullptr;
    for (CtlSeries& series : holdings_.ctls) {
        if (series.kind != kind) continue;
        if (series.key == key) return &series;
        if (kind == CtlSeries::Kind::managers && series.signers.contains(key)) found = &series;
    }
    return found;
}

Outcome ListChecker::take(const RevocationList& list, const std::string& file) {
    const bool is_etsi = list.kind == RevocationList::Kind::etsi;
    const Id authority = is_etsi ? signer_id_of(list.envelope).value_or(0) : list.craca;
    const auto [signer, reason] = trusted_signer_of(list.envelope, list.issued);
    if (!signer) return {trust_.find_anchored(authority) ? Outcome::Kind::blocked : Outcome::Kind::unanchored, reason};
    const ByteView ssp = require_signature(*signer, list.envelope);
    if (!is_etsi && !may_sign(ssp, signer->id, signer->issuer_id, list))
        throw Unfit("the CRL's signer may not revoke in series " + std::to_string(list.series) + " of " +
                    hex_of(authority));

    std::vector<CrlSeries>& all = holdings_.crls;
    const auto held = std::ranges::find_if(all, [&](const CrlSeries& series) {
        return series.kind == list.kind && series.authority == authority && series.number == list.series;
    });
    // A signer that has been revoked since must not block its successor with a date far ahead.
    const bool is_void = held != all.end() && trust_.standing_of(*held->signer, false).refusal;
    if (held != all.end() && !is_void && !held->comes_before(list))
        return {list.issued < held->edition.issued ? Outcome::Kind::older : Outcome::Kind::taken};
    if (list.is_delta && (held == all.end() || is_void || !held->leads_to(list)))
        return {Outcome::Kind::blocked, "it is a delta CRL, and the one before it is missing"};

    CrlSeries& series = held != all.end() ? *held : all.emplace_back(CrlSeries{list.kind, authority, list.series});
    const std::string number = is_etsi ? "" : "series " + std::to_string(list.series) + " of ";
    series.add(list, name_for("the CRL of " + number + hex_of(authority), file, list.due));
    series.signer = signer;
    return {};
}

ById<CtlSeries::Entry> ListChecker::entries_after(const TrustList& list, const CtlSeries* before) const {
    ById<CtlSeries::Entry> entries = list.is_delta ? before->entries : ById<CtlSeries::Entry>();
    for (const TrustList::Command& command : list.commands) {
        if (!command.adds) entries.erase(command.removed);
        if (command.certificate.empty()) continue;
        SignerPointer signer;
        if (list.is_from_manager) {
            signer = anchor_from(command.certificate);
        } else {
            // One that another root issued is trusted only if that root is.
            Newcomers newcomers([&](Id id) { return trust_.find_anchored(id); }, true);
            const Newcomers::Candidate& candidate = *newcomers.add_chain(command.certificate);
            newcomers.check(link_);
            if (candidate.missing) continue;
            if (candidate.fault != nullptr)
                throw Unfit("the list's entry " + hex_of(candidate.signer->id) + " is not trusted: " + candidate.fault);
            signer = candidate.signer;
        }
        entries[signer->id] = {signer, command.role};
    }
    return entries;
}

Outcome ListChecker::take(const TrustList& list, const std::string& file) {
    const auto [signer, reason] =
        list.is_from_manager ? manager_of(list.envelope, list.issued) : trusted_signer_of(list.envelope, list.issued);
    if (!signer) return {Outcome::Kind::unanchored, reason};
    if (!may_sign(require_signature(*signer, list.envelope), list))
        throw Unfit("the trust list has an entry that its signer's SSP does not permit");

    const CtlSeries::Kind kind = list.is_from_manager ? CtlSeries::Kind::managers : CtlSeries::Kind::root;
    CtlSeries* series = find_series(kind, signer->id);
    const std::string what = list.is_from_manager ? "the ECTL of " : "the CTL of ";
    const Edition edition{list.issued, list.sequence, list.due, name_for(what + hex_of(signer->id), file, list.due)};
    // A full list and a delta with one number say the same, and may be signed a moment apart.
    const bool is_held = series != nullptr && series->edition.number == edition.number;
    if (series != nullptr && (!edition.is_after(series->edition) || (is_held && list.is_delta))) {
        series->is_in_use = true;
        return {is_held ? Outcome::Kind::taken : Outcome::Kind::older};
    }
    if (list.is_delta && (series == nullptr || static_cast<std::uint8_t>(series->edition.number + 1) != list.sequence))
        return {Outcome::Kind::blocked, "it is a delta trust list, and the one before it is missing"};

    ById<CtlSeries::Entry> entries = entries_after(list, series);
    if (series == nullptr) series = &holdings_.ctls.emplace_back(CtlSeries{kind, signer->id});
    // What it deletes may have been loaded, or learned, without ever having been listed here.
    for (const TrustList::Command& command : list.commands) {
        if (command.removed != 0 && !list.is_from_manager) series->withdrawn.insert(command.removed);
    }
    series->replace_entries(std::move(entries));
    series->signers.insert(signer->id);
    series->edition = edition;
    series->is_in_use = true;
    return {};
}

IdSet ListChecker::voters_for(const ElectorList& list, const std::function<bool(const Signer&)>& may_vote) const {
    IdSet voters;
    for (const Envelope& vote : list.votes) {
        const SignedMessage& message = vote.message;
        if (!message.signer || message.signer->is_implicit || message.psid != management_psid) continue;
        const Signer elector(*message.signer, vote.edits);
        const Bytes expected = join({list.start_of_vote(), hash_of(48, list.contents).view()});
        if (may_vote(elector) && !trust_.refusal_of(elector.id) && is_valid_at(elector, list.effective) &&
            same_bytes(message.payload, expected) && is_signed_by(link_, elector, vote))
            voters.insert(elector.id);
    }
    return voters;
}

Outcome ListChecker::take(const ElectorList& list, const std::string& file) {
    CtlSeries* series = find_series(CtlSeries::Kind::electors, list.series);
    const bool succeeds = series != nullptr && is_founded(*series) && list.sequence >= series->edition.number;
    const auto anchored = static_cast<std::size_t>(
        std::ranges::count_if(holdings_.anchors, [](const auto& entry) { return is_elector(*entry.second); }));
    const std::size_t quorum = succeeds ? series->quorum : std::min(usual_quorum, anchored / 2 + 1);
    const IdSet voters = voters_for(list, [&](const Signer& elector) {
        const auto is_own = [&](ByteView hash) { return same_bytes(hash, elector.hash.view()); };
        if (succeeds && list.sequence == series->edition.number) return series->signers.contains(elector.id);
        if (succeeds) return std::ranges::any_of(series->electors, is_own);
        const auto anchor = holdings_.anchors.find(elector.id);
        return anchor != holdings_.anchors.end() && is_own(anchor->second->hash.view()) && is_elector(elector);
    });
    // The one in force only has to be recognised, and it may have raised the quorum itself.
    const bool is_held = succeeds && list.sequence == series->edition.number;
    if (voters.size() < (is_held ? 1 : quorum))
        return {Outcome::Kind::unanchored, "its trust list needs " + std::to_string(quorum) +
                                               " trusted electors' signatures, and has " +
                                               std::to_string(voters.size())};
    if (series != nullptr && list.sequence <= series->edition.number) {
        series->is_in_use = true;
        return {list.sequence == series->edition.number ? Outcome::Kind::taken : Outcome::Kind::older};
    }

    if (series == nullptr) series = &holdings_.ctls.emplace_back(CtlSeries{CtlSeries::Kind::electors, list.series});
    ById<CtlSeries::Entry> entries;
    for (const ByteView certificate : list.certificates) {
        const WholeCertificate whole(certificate);
        const ShortBytes hash = hash_of_certificate(whole, whole.edits);
        const Id id = id_of(hash.view());
        const auto is_own = [&](ByteView approved) { return same_bytes(approved, hash.view().last(32)); };
        const Time start = series->entries.contains(id) ? series->entries.at(id).start : list.effective;
        if (std::ranges::any_of(list.roots, is_own)) entries[id] = {anchor_from(certificate), Role::root, start};
    }
    for (const ByteView hash : list.removed_roots) series->withdrawn.insert(id_of(hash));
    series->replace_entries(std::move(entries));
    series->signers.insert(voters.begin(), voters.end());
    series->electors.clear();
    for (const ByteView hash : list.electors) series->electors.push_back(to_bytes(hash));
    series->quorum = list.quorum.value_or(quorum);
    series->edition = {list.effective, list.sequence, never,
                       name_for("the electors' CTL " + std::to_string(list.sequence), file)};
    series->is_in_use = true;
    return {};
}

} // namespace clhsm::rsu
