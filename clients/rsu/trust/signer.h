// A certificate as it is kept once it has been read.
#pragma once

#include "clients/rsu/format/hashing.h"
#include "clients/rsu/trust/standing.h"

#include <atomic>
#include <memory>
#include <unordered_map>
#include <unordered_set>

namespace clhsm::rsu {

// A copy starts afresh.
struct LastHeard {
    LastHeard() = default;
    LastHeard(const LastHeard& /*other*/) {}
    LastHeard& operator=(const LastHeard&) = delete;

    std::atomic<std::uint32_t> seconds{0};
};

// What each message needs comes first, in as few lines of cache as it can.
struct Signer {
    // An implicit certificate still lacks its curve and key.
    Signer(const Certificate& certificate, const Edits& edits);

    // Whether it may have issued others. Nothing proves an implicit certificate but a signature under it, and a chain
    // of them can be forged.
    bool is_authority() const { return !is_implicit && !issue_permissions.empty(); }
    // Nothing if the PSID is not permitted.
    std::optional<ByteView> ssp_for(std::uint32_t psid) const;
    // What a message needs before its signature is checked, and afterwards.
    void prefetch_start() const { prefetch(this, &admission); }
    void prefetch_admission() const { prefetch(&admission, &twin_id); }

    // One of its first permissions whose SSP is short.
    struct AtHand {
        std::uint32_t psid = 0;
        std::uint8_t ssp_size = UINT8_MAX; // if there is none
        std::array<std::uint8_t, 11> ssp{};
    };

    ShortBytes hash;
    ShortBytes key;
    Curve curve;
    bool is_implicit;
    bool is_etsi_ticket; // it has only what TS 103 097 lets a certificate have that signs messages
    std::optional<std::uint8_t> assurance;
    Id id;
    Time start;
    Time end;
    std::array<AtHand, 4> at_hand;
    mutable Memo<Standing> standing;
    mutable Memo<Admission> admission;
    mutable LastHeard heard; // when it last signed a valid message, in the cache's seconds

    // Anyone can turn a signature's s into n - s, which gives a certificate a second id. Either revokes it.
    Id twin_id;
    std::optional<Id> issuer_id;
    std::shared_ptr<const Signer> issuer; // only if that has been shown to have issued it
    std::uint32_t craca;
    std::uint16_t crl_series;
    std::optional<Linkage> linkage;
    std::shared_ptr<const Region> region;
    Bytes app_permissions;
    Bytes issue_permissions;
    Bytes app_extensions;
    Bytes issue_extensions;

private:
    static void prefetch(const void* begin, const void* end) {
        for (const auto* line = static_cast<const char*>(begin); line < static_cast<const char*>(end) + 63; line += 64)
            __builtin_prefetch(line);
    }
};

// Senders can grind their ids, and must not be able to aim them all at one bucket.
struct IdHash {
    std::size_t operator()(Id id) const noexcept { return ((id ^ id >> 32) * factor) >> 24; }
    std::uint64_t factor = secret_factor();

private:
    static std::uint64_t secret_factor();
};

template <class T>
using ById = std::unordered_map<Id, T, IdHash>;
using IdSet = std::unordered_set<Id, IdHash>;

} // namespace clhsm::rsu
