#include "network/server/group/log_exchange.h"

#include "emulator/partition/counts.h"
#include "network/server/log.h"

namespace clhsm::server {
namespace {

using emulator::Store;

// Other parts of the server report these.
struct Silence : std::exception {};

} // namespace

std::string LogExchange::ask(const std::string& address, const std::string& piece) {
    v1::LogRequest request;
    v1::LogReply reply;
    request.set_piece(piece);
    Peers::Call call(peers_, address, std::chrono::seconds(5));
    if (!call.stub.CopyLogs(&call.context, request, &reply).ok() ||
        membership_.revoked().contains(network::fingerprint_of(certificate_in(call.context.auth_context()))))
        throw Silence();
    return std::move(*reply.mutable_contents());
}

bool LogExchange::pull(const std::string& address, bool is_primary) noexcept {
    bool has_taken = false;
    std::string fault;
    try {
        const std::string& own_name = membership_.name();
        for (emulator::LogOffer& offer :
             emulator::decoded<std::vector<emulator::LogOffer>>(bytes_of(ask(address, "")))) {
            for (const emulator::LogRequest& request : take_log_offer(store_, offer, own_name, is_primary)) {
                const std::string piece = ask(address, emulator::encoded(request));
                has_taken |= take_log_piece(store_, emulator::decoded<emulator::LogPiece>(bytes_of(piece)), own_name);
            }
            const std::lock_guard lock(mutex_);
            uses_[{address, offer.slot}] = std::move(offer.uses);
        }
    } catch (const Silence&) {
        return false;
    } catch (const emulator::StoreIsBusy&) {
        return false;
    } catch (const std::exception& error) {
        fault = error.what();
    }
    const std::lock_guard lock(mutex_);
    if (std::exchange(faults_[address], fault) != fault && !fault.empty())
        log(Level::error, "audit-not-copied", {{"address", address}, {"reason", fault}});
    return has_taken;
}

std::map<CK_SLOT_ID, std::vector<emulator::KeyUses>> LogExchange::take_uses() {
    std::unique_lock lock(mutex_);
    const auto heard = std::exchange(uses_, {});
    lock.unlock();
    std::map<CK_SLOT_ID, std::vector<emulator::KeyUses>> news;
    for (const auto& [source, uses] : heard) {
        if (uses.empty()) continue;
        const CK_SLOT_ID slot = source.second;
        Store::Transaction transaction(store_, Store::Access::read);
        std::ranges::copy_if(news_among(uses, transaction.key_uses(slot)), std::back_inserter(news[slot]),
                             [&](const emulator::KeyUses& one) { return transaction.has_key_of(slot, one); });
    }
    return news;
}

void LogExchange::answer(const v1::LogRequest& request, v1::LogReply& reply) {
    const std::string& own_name = membership_.name();
    reply.set_contents(
        request.piece().empty()
            ? encoded(offer_logs(store_, own_name))
            : encoded(read_log_piece(store_, emulator::decoded<emulator::LogRequest>(bytes_of(request.piece())),
                                     own_name)));
}

} // namespace clhsm::server
