#include "clients/rsu/trust/holdings.h"

#include <set>

namespace clhsm::rsu {

bool CrlSeries::comes_before(const RevocationList& list) const {
    if (list.issued != edition.issued) return list.issued > edition.issued;
    return std::pair(list.first_period, list.serial) > std::pair(first_period, edition.number);
}

bool CrlSeries::leads_to(const RevocationList& list) const {
    if (parts.empty()) return false;
    if (list.first_period == first_period) return list.serial == edition.number + 1;
    return list.first_period > first_period && list.serial == 0;
}

void CrlSeries::add(const RevocationList& list, const char* name) {
    // Certificates of the period before are still valid for a while, and newer seeds say nothing of them.
    if (!list.is_delta) {
        const bool starts_period = list.first_period > first_period;
        std::erase_if(parts, [&](const Revocations& part) {
            return starts_period ? part.end_period != UINT32_MAX : part.end_period == UINT32_MAX;
        });
        for (Revocations& part : parts) part.end_period = std::min<std::uint32_t>(part.end_period, list.first_period);
    }
    Revocations& part = parts.emplace_back(Revocations{name});
    if (kind == RevocationList::Kind::linkage) {
        part.linkage = std::make_shared<LinkageTable>(list.first_period, list.entries);
    } else {
        part.ids = std::make_shared<IdSet>(list.ids.begin(), list.ids.end());
    }
    edition = {list.issued, list.serial, list.due, name};
    first_period = list.first_period;
}

void CtlSeries::replace_entries(ById<Entry> next) {
    for (const auto& [id, entry] : entries) {
        if (entry.role != TrustList::Role::manager) withdrawn.insert(id);
    }
    for (const auto& [id, entry] : next) {
        withdrawn.erase(id);
        if (entry.role == TrustList::Role::manager) signers.insert(id);
    }
    entries = std::move(next);
}

Holdings Holdings::for_reloading() const {
    Holdings fresh;
    fresh.ctls = ctls;
    fresh.crls = crls;
    fresh.accepted_files = accepted_files;
    for (CtlSeries& series : fresh.ctls) series.is_in_use = false;
    return fresh;
}

const char* lasting(const std::string& text) {
    struct Texts {
        std::mutex mutex;
        std::set<std::string> all;
    };
    static Immortal<Texts> texts;
    const std::lock_guard lock(texts->mutex);
    return texts->all.insert(text).first->c_str();
}

} // namespace clhsm::rsu
