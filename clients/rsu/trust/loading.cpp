#include "clients/rsu/trust/loading.h"

#include "clients/rsu/format/bundles.h"
#include "clients/rsu/trust/list_checker.h"
#include "support/text.h"
#include "support/text_decoder.h"

#include <list>

namespace clhsm::rsu {
namespace {

std::string about(const SourceFile& file, const std::string& text) {
    return file.name.empty() ? text : file.name + ": " + text;
}

template <class Work>
auto in_file(const SourceFile& file, const Work& work) {
    try {
        return work();
    } catch (const Unfit& error) {
        throw Unfit(about(file, error.what()));
    }
}

class Loader {
public:
    Loader(const Trust& before, Loading how, client::Link& link)
        : before_(before),
          holdings_(how == Loading::adds ? before.holdings() : before.holdings().for_reloading()),
          link_(link) {}

    Trust run(std::span<const SourceFile> files, std::string& notes) {
        for (const SourceFile& file : files) in_file(file, [&] { open(file); });
        std::ranges::stable_sort(lists_, {}, &PendingList::rank);
        // A list can bring the signer of another, or the root of an authority.
        for (bool has_moved = true; has_moved;) {
            has_moved = admit_authorities();
            for (PendingList& list : lists_) has_moved = admit(list) || has_moved;
        }
        account_for_lists();
        for (const Opened& opened : opened_) in_file(opened.file, [&] { account_for(opened); });
        if (!strangers_.empty()) note(*strangers_.front(), reason_for_strangers());

        expand_linkage();
        for (const Opened& opened : opened_) {
            if (opened.is_of_use) holdings_.accepted_files.insert(opened.id);
        }
        notes = notes_;
        return before_.with_holdings(std::move(holdings_));
    }

private:
    struct Opened {
        Opened(const SourceFile& source, Bytes coer, const Holdings& holdings)
            : file(source),
              bytes(std::move(coer)),
              bundle(bytes),
              id(id_of(hash_of(32, bytes).view())),
              was_accepted(holdings.accepted_files.contains(id)) {}

        const SourceFile& file;
        Bytes bytes;
        Bundle bundle;
        Id id;
        // What has lost its anchor since must not hold up the reload that says so.
        bool was_accepted;
        bool is_of_use = false;
        std::string first_fault; // of a certificate that leads to no anchor
    };
    struct PendingCertificate {
        Opened* source;
        std::size_t number;
        ByteView bytes;
    };
    struct PendingList {
        Opened* source;
        std::tuple<int, bool, Time, std::uint32_t> rank; // full lists before deltas, and each from the oldest
        std::function<Outcome(ListChecker&)> take;
        bool is_home_list = false; // which real chain files have from electors of their own
        Outcome outcome{Outcome::Kind::blocked};
    };

    void note(const SourceFile& file, const std::string& text) { append_item(notes_, "; ", about(file, text)); }

    std::string reason_for_strangers() const {
        const std::string others = std::to_string(strangers_.size() - 1);
        return "passed over, since it has no certificate or list" +
               (strangers_.size() > 1 ? ", and so were " + others + " more" : "");
    }

    void add_borders(const SourceFile& file) {
        Secret text;
        try {
            text = decode_text(file.contents);
        } catch (const std::runtime_error& error) {
            throw Unfit(error.what());
        }
        const auto all = std::make_shared<std::vector<Border>>(read_borders(text_of(text)));
        all->insert(all->end(), holdings_.borders->begin(), holdings_.borders->end());
        holdings_.borders = all;
    }

    // False if it is rather a list in another encoding, or some other file in a folder.
    bool add_ids(const SourceFile& file) {
        try {
            const std::vector<Id> ids = ids_in(file.contents);
            holdings_.id_lists.push_back({lasting(file.name.empty() ? "a list of ids" : file.name),
                                          std::make_shared<IdSet>(ids.begin(), ids.end())});
            return true;
        } catch (const Unfit& error) {
            const bool starts_with_ids = !std::string_view(error.what()).starts_with("line 1:");
            const bool is_text = text_of(file.contents).find('\0') == std::string_view::npos;
            if (!coer_in(file.contents) && (!file.is_from_folder || (starts_with_ids && is_text))) throw;
            return false;
        }
    }

    void open(const SourceFile& file) {
        if (file.role == CLHSM_RSU_BORDERS) return add_borders(file);
        if (file.role == CLHSM_RSU_REVOCATIONS && file.contents.empty()) {
            // It may be a list of no ids, or what a failed download of a CRL leaves.
            if (file.is_from_folder || strcasestr(file.name.c_str(), "crl") != nullptr || file.name.ends_with("oer'"))
                throw Unfit("it is empty; to revoke nothing, write a line that starts with #");
            return note(file, "it is empty, and revokes nothing");
        }
        if (file.role == CLHSM_RSU_REVOCATIONS && add_ids(file)) return;
        // A raw key may start with any bytes.
        const bool is_key = file.is_from_folder && (file.contents.size() == 16 || file.contents.size() == 32);
        std::optional<Bytes> coer = is_key ? std::nullopt : coer_in(file.contents);
        if (coer && opened_.emplace_back(file, std::move(*coer), holdings_).bundle.kind != Bundle::Kind::other)
            return sort_out(opened_.back());
        if (!file.is_from_folder) throw Unfit("this is no IEEE 1609.2 certificate or list in COER, hex or base64");
        strangers_.push_back(&file);
    }

    void sort_out(Opened& opened) {
        const Bundle& bundle = opened.bundle;
        const SourceFile& file = opened.file;
        const bool is_plain = bundle.kind == Bundle::Kind::certificates;
        if (is_plain && file.role == CLHSM_RSU_REVOCATIONS && !file.is_from_folder)
            throw Unfit("this is a certificate, and no CRL or list of ids");
        for (std::size_t i = 0; i < bundle.certificates.size(); i++) {
            const WholeCertificate certificate(bundle.certificates[i]);
            if (is_plain && file.role == CLHSM_RSU_ANCHORS && !(file.is_from_folder && certificate.issuer)) {
                const SignerPointer anchor = anchor_from(certificate.whole);
                holdings_.anchors.emplace(anchor->id, anchor);
            } else if (!certificate.is_implicit || (is_plain && !file.is_from_folder)) { // so not the unit's own
                certificates_.push_back({&opened, i + 1, certificate.whole});
            }
        }
        const auto add = [&](const auto& list, decltype(PendingList::rank) rank, bool is_home_list = false) {
            const auto take = [&list, &file](ListChecker& checker) { return checker.take(list, file.name); };
            lists_.push_back({&opened, rank, take, is_home_list});
        };
        for (const ElectorList& list : bundle.elector_lists)
            add(list, {0, false, 0, list.sequence}, bundle.kind != Bundle::Kind::list);
        for (const TrustList& list : bundle.trust_lists)
            add(list, {list.is_from_manager ? 1 : 2, list.is_delta, list.issued, list.sequence});
        for (const RevocationList& list : bundle.revocation_lists)
            add(list, {3, list.is_delta, list.issued, list.serial});
    }

    bool admit_authorities() {
        trust_ = before_.with_holdings(holdings_);
        Newcomers newcomers([&](Id id) { return trust_.find_anchored(id); }, true);
        std::vector<ByteView> all(certificates_.size());
        std::ranges::transform(certificates_, all.begin(), &PendingCertificate::bytes);
        const std::vector<Newcomers::Candidate*> candidates = newcomers.add_each(all);
        newcomers.check(link_);

        std::vector<PendingCertificate> left;
        for (Opened& opened : opened_) opened.first_fault.clear();
        for (std::size_t i = 0; i < all.size(); i++) {
            const Newcomers::Candidate* candidate = candidates[i];
            Opened& source = *certificates_[i].source;
            if (candidate == nullptr || candidate->fault == nullptr) {
                source.is_of_use = true;
                if (candidate != nullptr) holdings_.authorities[candidate->signer->id] = candidate->signer;
                continue;
            }
            left.push_back(certificates_[i]);
            if (!source.first_fault.empty()) continue;
            source.first_fault =
                "certificate " + std::to_string(left.back().number) + " is not trusted: " + candidate->reason();
        }
        const bool has_moved = left.size() < all.size();
        certificates_ = std::move(left);
        if (has_moved) trust_ = before_.with_holdings(holdings_);
        return has_moved;
    }

    bool admit(PendingList& list) {
        const auto is_settled = [&] { return list.outcome.kind <= Outcome::Kind::older; };
        if (is_settled()) return false;
        ListChecker checker(holdings_, trust_, link_);
        list.outcome = in_file(list.source->file, [&] { return list.take(checker); });
        if (!is_settled()) return false;
        list.source->is_of_use = true;
        trust_ = before_.with_holdings(holdings_);
        return true;
    }

    // A list that should count and cannot is an error, since it may revoke something.
    void account_for_lists() {
        for (const PendingList& list : lists_) {
            const Opened& source = *list.source;
            const Outcome& outcome = list.outcome;
            if (outcome.kind == Outcome::Kind::taken || list.is_home_list) continue;
            const bool is_one_of_many = source.file.is_from_folder || source.bundle.kind == Bundle::Kind::composite_crl;
            if (outcome.kind == Outcome::Kind::older) {
                if (!source.file.is_from_folder) note(source.file, "passed over, since a newer list is in force");
            } else if (source.was_accepted || (outcome.kind == Outcome::Kind::unanchored && is_one_of_many)) {
                note(source.file, "a list was passed over, since " + outcome.reason);
            } else {
                throw Unfit(about(source.file, "the list cannot be used, since " + outcome.reason));
            }
        }
    }

    void account_for(const Opened& opened) {
        for (const ByteView root : opened.bundle.removed_roots) {
            const WholeCertificate certificate(root);
            const Id id = id_of_certificate(certificate, certificate.edits);
            if (trust_.find_anchored(id) && !trust_.refusal_of(id))
                throw Unfit("its electors have voted out the root " + hex_of(id) + ", which is trusted");
        }
        const bool may_be_idle = opened.file.is_from_folder || opened.was_accepted;
        if (!may_be_idle && !opened.is_of_use && !opened.bundle.revocation_lists.empty())
            throw Unfit("none of its CRLs leads to an anchor");
        // A chain file has the authorities of every root.
        if (opened.first_fault.empty() || (opened.is_of_use && opened.bundle.kind == Bundle::Kind::chain_file)) return;
        if (!may_be_idle) throw Unfit(opened.first_fault);
        note(opened.file, opened.first_fault);
    }

    // So that no message waits for it.
    void expand_linkage() {
        std::vector<std::uint16_t> in_use;
        for (const CrlSeries& series : before_.holdings().crls) {
            for (const Revocations& part : series.parts) {
                if (part.linkage) std::ranges::copy(part.linkage->periods_in_use(), std::back_inserter(in_use));
            }
        }
        for (const CrlSeries& series : holdings_.crls) {
            for (const Revocations& part : series.parts) {
                if (!part.linkage || !part.linkage->periods_in_use().empty()) continue;
                const std::uint16_t first = part.linkage->first_period();
                if (std::ranges::none_of(in_use, [&](std::uint16_t period) { return period >= first; }))
                    part.linkage->prepare(first);
                for (const std::uint16_t period : in_use) {
                    if (period <= first + LinkageTable::most_periods_ahead) part.linkage->prepare(period);
                }
            }
        }
    }

    const Trust& before_;
    Holdings holdings_;
    Trust trust_; // with the holdings so far
    client::Link& link_;
    std::list<Opened> opened_;
    std::vector<PendingCertificate> certificates_;
    std::vector<PendingList> lists_;
    std::vector<const SourceFile*> strangers_;
    std::string notes_;
};

} // namespace

Trust load(const Trust& before, std::span<const SourceFile> files, Loading how, client::Link& link,
           std::string& notes) {
    return Loader(before, how, link).run(files, notes);
}

} // namespace clhsm::rsu
