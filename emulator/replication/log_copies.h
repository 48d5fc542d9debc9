// Members keep copies of each other's audit chains. A chain is known by its hashes, so one that has forked, as after a
// restore, is simply kept twice from there on.
#pragma once

#include "emulator/store/store.h"

namespace clhsm::emulator {

// What a store has of one partition. All its chains name their members.
struct LogOffer {
    CK_SLOT_ID slot = 0;
    Bytes serial;
    std::vector<AuditChain> chains;
    std::vector<KeyUses> uses;
};
CLHSM_FIELDS(LogOffer, slot, serial, chains, uses)

struct LogRequest {
    ChainId chain;                    // the source's
    std::vector<AuditPosition> known; // where the asker's chains end
};
CLHSM_FIELDS(LogRequest, chain, known)

struct LogPiece {
    CK_SLOT_ID slot = 0;
    Bytes serial;
    AuditChain chain;
    AuditPosition base; // which the entries follow
    std::vector<AuditEntry> entries;
};
CLHSM_FIELDS(LogPiece, slot, serial, chain, base, entries)

// `own_name` is always that of the member whose store it is.
std::vector<LogOffer> offer_logs(Store& store, const std::string& own_name);
LogPiece read_log_piece(Store& store, const LogRequest& request, const std::string& own_name);

// Takes the offer's signatures and, from the primary, its prunings. Returns what to ask for.
std::vector<LogRequest> take_log_offer(Store& store, const LogOffer& offer, const std::string& own_name,
                                       bool is_from_primary);
// False if it brought nothing new.
bool take_log_piece(Store& store, const LogPiece& piece, const std::string& own_name);

} // namespace clhsm::emulator
