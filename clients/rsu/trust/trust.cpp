#include "clients/rsu/trust/trust.h"

#include "clients/rsu/format/permissions.h"

namespace clhsm::rsu {
namespace {

std::uint64_t new_version() {
    static std::atomic<std::uint64_t> last{0};
    return ++last;
}

bool lists(const IdSet& ids, const Signer& certificate) {
    return !ids.empty() && (ids.contains(certificate.id) || ids.contains(certificate.twin_id));
}

const char* why_beyond_grants(const Signer& signer, const Signer& authority, std::size_t steps) {
    if (!may_grant(authority.issue_permissions, signer.app_permissions, steps))
        return "its certificate has a permission that an authority may not grant, or not at that depth";
    if (!may_extend(authority.issue_extensions, signer.app_extensions))
        return "its certificate has an extension that an authority may not grant";
    return nullptr;
}

const char* why_inconsistent(const Signer& issued, const Signer& issuer) {
    if (issued.start < issuer.start || issued.end > issuer.end) return "a certificate's period exceeds its issuer's";
    if (issued.assurance && issuer.assurance && *issued.assurance >> 5 > *issuer.assurance >> 5)
        return "a certificate's assurance level exceeds its issuer's";
    return nullptr;
}

Refusal refusal_for(Answer answer, const char* if_not, const char* if_unknown, Id certificate = 0) {
    if (answer == Answer::yes) return {};
    if (answer == Answer::no) return {CLHSM_RSU_OUT_OF_REGION, if_not, certificate};
    return {CLHSM_RSU_UNDECIDED, if_unknown, certificate};
}

} // namespace

// From the signer upwards.
struct Trust::Chain {
    // How many links lie at or beneath that certificate. None, unless the chain leads through it.
    std::size_t length_through(Id id) const {
        for (std::size_t i = 0; i < length; i++) {
            if (links.at(i)->id == id || links.at(i)->twin_id == id) return i + 1;
        }
        return 0;
    }
    // Calls visit(link) for each that the series covers.
    template <class Visit>
    void each_in(const CrlSeries& series, const Visit& visit) const {
        for (const Signer* link : std::span(links).first(length_through(series.authority))) {
            if (series.is_named_by(*link)) visit(*link);
        }
    }
    std::span<const Signer* const> all() const { return std::span(links).first(length); }

    std::array<const Signer*, 2 * max_chain_length> links{};
    std::array<const Known*, 2 * max_chain_length> entries{}; // null for those that messages have brought
    std::size_t length = 0;
    bool is_anchored = false;
};

Trust::Trust() : version_(new_version()) {}

Trust Trust::changed() const {
    Trust next = *this;
    next.version_ = new_version();
    return next;
}

Trust Trust::with_holdings(Holdings holdings) const {
    const auto loaded = std::make_shared<Loaded>(Loaded{std::move(holdings), {}});
    for (const auto& [id, signer] : loaded->holdings.authorities) loaded->known[id] = {signer};
    for (const CtlSeries& series : loaded->holdings.ctls) {
        if (!series.is_in_use) continue;
        for (const auto& [id, entry] : series.entries) {
            Known& known = loaded->known[id];
            if (known.list == nullptr || known.list->due < series.edition.due)
                known = {entry.signer, series.kind != CtlSeries::Kind::root, entry.start, &series.edition};
        }
    }
    for (const auto& [id, signer] : loaded->holdings.anchors) loaded->known[id] = {signer, true};
    Trust next = changed();
    next.atlas_ = atlas_.with_borders(loaded->holdings.borders);
    next.loaded_ = loaded;
    return next;
}

Trust Trust::with_place(const std::optional<Place>& place) const {
    Trust next = changed();
    next.atlas_ = atlas_.with_place(place);
    return next;
}

Trust Trust::with_revoked(std::span<const Id> ids) const {
    const auto all = std::make_shared<IdSet>(*revoked_);
    all->insert(ids.begin(), ids.end());
    Trust next = changed();
    next.revoked_ = all;
    return next;
}

Trust Trust::with_revoked_of(const Trust& other) const {
    Trust next = changed();
    next.revoked_ = other.revoked_;
    return next;
}

const SignerPointer* Trust::find(Id id) const {
    const auto found = loaded_->known.find(id);
    return found != loaded_->known.end() ? &found->second.signer : nullptr;
}

SignerPointer Trust::find_anchored(Id id) const {
    const SignerPointer* found = find(id);
    return found != nullptr && chain_of(**found).is_anchored ? *found : nullptr;
}

Refusal Trust::refusal_of(Id id) const {
    constexpr const char* detail = "its certificate, or an authority's, is listed";
    for (const Revocations& list : holdings().id_lists) {
        if (list.ids->contains(id)) return {CLHSM_RSU_REVOKED, detail, id, list.name};
    }
    return revoked_->contains(id) ? Refusal{CLHSM_RSU_REVOKED, detail, id} : Refusal{};
}

Trust::Chain Trust::chain_of(const Signer& signer) const {
    Chain chain;
    for (const Signer* link = &signer; link != nullptr && chain.length < chain.links.size();) {
        const auto found = loaded_->known.find(link->id);
        const Known* known =
            found != loaded_->known.end() && found->second.signer->hash == link->hash ? &found->second : nullptr;
        chain.entries.at(chain.length) = known;
        chain.links.at(chain.length++) = link;
        chain.is_anchored = chain.is_anchored || (known != nullptr && known->is_anchor);

        // An anchor's issuer binds it without proof, since that can only narrow what it may do.
        const SignerPointer* named = chain.is_anchored && link->issuer_id ? find(*link->issuer_id) : nullptr;
        const SignerPointer& proven = known != nullptr && known->signer->issuer ? known->signer->issuer : link->issuer;
        link = named != nullptr ? named->get() : proven.get();
    }
    // What lies above the last anchor may once have been trusted, and has no say any more.
    while (chain.is_anchored && chain.entries.at(chain.length - 1) == nullptr) chain.length--;
    return chain;
}

Refusal Trust::revocation_in(const Chain& chain) const {
    for (const Signer* link : chain.all()) {
        for (const Id id : {link->id, link->twin_id, link->issuer_id.value_or(link->id)}) {
            if (const Refusal refusal = refusal_of(id)) return refusal;
        }
    }
    Refusal refusal;
    for (const CrlSeries& series : holdings().crls) {
        chain.each_in(series, [&](const Signer& link) {
            for (const Revocations& part : series.parts) {
                if (part.ids && lists(*part.ids, link))
                    refusal = {CLHSM_RSU_REVOKED, "its certificate, or an authority's, is listed", link.id, part.name};
            }
        });
    }
    for (const CtlSeries& series : holdings().ctls) {
        const std::size_t length =
            series.kind == CtlSeries::Kind::root ? chain.length_through(series.key) : chain.length;
        for (const Signer* link : chain.all().first(series.is_in_use ? length : 0)) {
            if (lists(series.withdrawn, *link))
                refusal = {CLHSM_RSU_REVOKED, "an authority has been withdrawn", link->id, series.edition.name};
        }
    }
    return refusal;
}

Standing Trust::standing_of(const Signer& signer, bool checks_chain) const {
    const Chain chain = chain_of(signer);
    Standing standing{.refusal = revocation_in(chain)};
    if (!checks_chain || standing.refusal) return standing;
    if (!chain.is_anchored)
        return {.refusal = {CLHSM_RSU_UNTRUSTED, "its chain has lost its anchor", chain.all().back()->id}};
    for (std::size_t i = 0; i < chain.length; i++) {
        const Signer& link = *chain.links.at(i);
        if (chain.entries.at(i) != nullptr) standing.start = std::max(standing.start, chain.entries.at(i)->start);
        if (i == 0) continue;
        standing.start = std::max(standing.start, link.start);
        standing.end = std::min(standing.end, link.end);
        const char* fault = why_beyond_grants(signer, link, i);
        if (fault == nullptr) fault = why_inconsistent(*chain.links.at(i - 1), link);
        if (fault != nullptr && !standing.refusal) standing.refusal = {CLHSM_RSU_NOT_PERMITTED, fault, link.id};
    }
    return standing;
}

// A certificate with no region has its issuer's.
Refusal Trust::region_fault_in(const Chain& chain, Admission& admission) const {
    Refusal undecided;
    for (auto link = chain.all().rbegin(); link != chain.all().rend(); ++link) {
        const Region* own = (*link)->region.get();
        if (own == nullptr) continue;
        if (!own->is_valid()) return {CLHSM_RSU_OUT_OF_REGION, "a certificate's region is no area", (*link)->id};
        const Region* above = std::exchange(admission.region, own);
        const Refusal refusal =
            refusal_for(above != nullptr ? atlas_.contains(*above, *own) : Answer::yes,
                        "a certificate's region exceeds its issuer's",
                        "no border tells whether a certificate's region is within its issuer's", (*link)->id);
        if (refusal.verdict == CLHSM_RSU_OUT_OF_REGION) return refusal;
        if (refusal) undecided = refusal;
    }
    return undecided;
}

Admission Trust::admission_of(const Signer& signer, bool checks_chain) const {
    const Chain chain = chain_of(signer);
    Admission admission;
    const auto depend_on = [&](Time due, const char* name) {
        if (checks_chain && due < admission.due) std::tie(admission.due, admission.due_list) = std::pair(due, name);
    };
    const auto look_up = [&](const Signer& link, const Revocations& part) {
        if (!part.linkage || !link.linkage || link.linkage->period >= part.end_period) return;
        if (link.linkage->period > part.linkage->first_period() + LinkageTable::most_periods_ahead) {
            admission.refusal = {CLHSM_RSU_OVERDUE, "a CRL is over 520 periods behind its certificate", link.id,
                                 part.name};
        } else if (part.linkage->revokes(*link.linkage)) {
            admission.refusal = {CLHSM_RSU_REVOKED, "its linkage value is listed", link.id, part.name};
        }
    };
    for (const CrlSeries& series : holdings().crls) {
        chain.each_in(series, [&](const Signer& link) {
            depend_on(series.edition.due, series.edition.name);
            for (const Revocations& part : series.parts) look_up(link, part);
        });
    }
    for (const Known* known : chain.entries) {
        if (known != nullptr && known->list != nullptr) depend_on(known->list->due, known->list->name);
    }
    if (!checks_chain || admission.refusal) return admission;
    admission.refusal = region_fault_in(chain, admission);
    if (!admission.refusal && admission.region != nullptr && atlas_.has_place())
        admission.without_location =
            refusal_for(atlas_.reaches(*admission.region), "the unit is too far from its certificate's region",
                        "no border tells whether the unit is in its certificate's region");
    return admission;
}

Refusal Trust::refusal_at(Position location, const Admission& admission) const {
    if (admission.region == nullptr && !atlas_.limits_distance()) return {};
    if (!location.is_known()) return {CLHSM_RSU_UNDECIDED, "it gives its location as unavailable"};
    if (atlas_.limits_distance() && !atlas_.is_within_reach(location))
        return {CLHSM_RSU_OUT_OF_REGION, "its location is too far from the unit"};
    return refusal_for(admission.region != nullptr ? atlas_.contains(*admission.region, location) : Answer::yes,
                       "its location is outside its certificate's region",
                       "no border tells whether its location is in its certificate's region");
}

} // namespace clhsm::rsu
