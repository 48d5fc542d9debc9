#include "network/server/gathered_operations.h"

#include "host/threads/thread_pool.h"

namespace clhsm::server {

bool GatheredOperations::take(std::unique_ptr<emulator::Session>& session, std::shared_ptr<void> owner,
                              const v1::Request& request, v1::Reply& reply) {
    if (!request.has_room() && request.flags() != CKF_VERIFY) return false;
    std::optional<emulator::StagedCall> staged;
    session->operations().each([&](emulator::LocalOperation& operation) {
        staged = operation.stage({bytes_of(request.data()), true, bytes_of(request.signature())}, request.room());
    });
    if (!staged) return false;

    Secret result(staged->result_size);
    Entry& entry = entries_.emplace_back(Entry{std::move(owner), std::move(session), request, reply, *staged});
    entry.result = std::move(result);
    entry.call.batch.output = {{entry.result, entry.result.size()}, &entry.size};
    entry.call.batch.statuses = &entry.code;
    return true;
}

void GatheredOperations::run(
    host::Engine& engine, const std::function<void(const v1::Request&, v1::Reply&, const std::exception_ptr&)>& fail) {
    entries_.remove_if([](const Entry& entry) { return entry.reply.code() != CKR_OK; });
    host::Clock::time_point due{};
    std::vector<const host::Batch*> batches;
    for (Entry& entry : entries_) {
        entry.reservation = entry.call.key_use->reserve(1, entry.call.paced_as);
        due = std::max(due, entry.reservation.due);
        batches.push_back(&entry.call.batch);
    }
    const std::exception_ptr failure = host::attempt([&] { engine.run_together(batches); });
    for (Entry& entry : entries_) {
        if (failure) {
            fail(entry.request, entry.reply, failure);
            continue;
        }
        entry.reply.set_code(entry.code);
        entry.call.key_use->commit(entry.reservation, emulator::ItemCounts::of(entry.code));
        if (entry.code != CKR_OK) continue;
        entry.reply.set_size(entry.size);
        entry.reply.set_data(entry.result.data(), entry.size);
    }
    std::this_thread::sleep_until(due);
}

} // namespace clhsm::server
