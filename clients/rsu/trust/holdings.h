// All that has been loaded, with the newest list of each series.
#pragma once

#include "clients/rsu/format/trust_lists.h"
#include "clients/rsu/geography/borders.h"
#include "clients/rsu/trust/linkage_table.h"
#include "clients/rsu/trust/signer.h"

namespace clhsm::rsu {

using SignerPointer = std::shared_ptr<const Signer>;

// Which of two lists is the newer. Sequence numbers wrap around, so they only break a tie.
struct Edition {
    bool is_after(const Edition& other) const {
        return issued != other.issued ? issued > other.issued : static_cast<std::int8_t>(number - other.number) > 0;
    }

    Time issued = 0;
    std::uint32_t number = 0;
    Time due = never;
    const char* name = "";
};

// What one list revokes.
struct Revocations {
    const char* name = "";
    std::shared_ptr<const IdSet> ids{};
    std::shared_ptr<const LinkageTable> linkage{};
    std::uint32_t end_period = UINT32_MAX; // from which a newer list has taken over
};

struct CrlSeries {
    // Whether a certificate says that it would be revoked in this series. ETSI's lists cover all beneath their root.
    bool is_named_by(const Signer& certificate) const {
        return kind == RevocationList::Kind::etsi ||
               (certificate.craca == (authority & 0xffffff) && certificate.crl_series == number &&
                (kind == RevocationList::Kind::hashes || certificate.linkage));
    }
    bool comes_before(const RevocationList& list) const;
    // Whether a delta may be added.
    bool leads_to(const RevocationList& list) const;
    void add(const RevocationList& list, const char* name);

    RevocationList::Kind kind{};
    Id authority = 0; // it covers only chains that lead through this certificate
    std::uint16_t number = 0;
    SignerPointer signer{}; // of the newest
    Edition edition{};
    std::uint16_t first_period = 0;
    std::vector<Revocations> parts{}; // the full list and the deltas after it
};

struct CtlSeries {
    enum class Kind { managers, root, electors };
    struct Entry {
        SignerPointer signer;
        TrustList::Role role{};
        Time start = 0;
    };

    // Those that are no longer there count as withdrawn.
    void replace_entries(ById<Entry> next);

    Kind kind{};
    std::uint64_t key = 0; // the root's id, or the electors' number for the series
    IdSet signers{};       // all that have signed it, or have been named to
    Edition edition{};
    ById<Entry> entries{};
    IdSet withdrawn{};
    std::vector<Bytes> electors{}; // the hashes of those that may sign the next
    std::size_t quorum = 0;
    bool is_in_use = false; // else it is only remembered, so that no older one can come back
};

struct Holdings {
    // What a reload starts from.
    Holdings for_reloading() const;

    ById<SignerPointer> anchors;
    ById<SignerPointer> authorities; // each signed by its issuer
    std::vector<CtlSeries> ctls;
    std::vector<CrlSeries> crls;
    std::vector<Revocations> id_lists;
    std::shared_ptr<const std::vector<Border>> borders = std::make_shared<std::vector<Border>>();
    IdSet accepted_files; // by their hashes
};

// The same text, kept until the process ends. Results point to it.
const char* lasting(const std::string& text);

} // namespace clhsm::rsu
