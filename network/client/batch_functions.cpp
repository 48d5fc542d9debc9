// The batch interface of clhsm/batch.h.
#include "network/client/entry.h"
#include "network/client/sent_batch.h"
#include "pkcs11/batch_arguments.h"

namespace clhsm::remote {
namespace {

using pkcs11::fail_items_unless_ok;
using pkcs11::read_request;

std::shared_ptr<RemoteSession> session_if_any(Client& client, CK_SESSION_HANDLE handle) {
    return handle != CK_INVALID_HANDLE ? client.state().session(handle) : nullptr;
}

CK_RV run_batch(CK_SESSION_HANDLE handle, const CLHSM_BATCH* given) {
    const CK_RV result = with_client([&](Client& client) {
        const std::shared_ptr<RemoteSession> session = session_if_any(client, handle);
        SentBatch(client, session, read_request(given)).run();
        return CKR_OK;
    });
    return fail_items_unless_ok(result, given);
}

CK_RV submit_batch(CK_SESSION_HANDLE handle, const CLHSM_BATCH* given, void* tag) {
    const CK_RV result = with_client([&](Client& client) {
        const std::shared_ptr<RemoteSession> session = client.state().session(handle);
        const CLHSM_BATCH request = read_request(given);
        const auto batch = std::make_shared<SentBatch>(client, session, request);
        array_of(request.pStatuses, request.ulItemCount);
        Request empty = batch->outline(v1::BATCH);
        if (const Reply reply = client.check(session.get(), batch->purpose(), empty); reply.code() != CKR_OK)
            return code_of(reply);

        const std::size_t waiting = client.submitted_items();
        emulator::require(waiting == 0 || waiting + request.ulItemCount <= client.settings().queue_items,
                          CKR_CLHSM_BUSY, "the queue has as many items as queue_items allows");
        const auto ticket = session->completions.expect(tag, false);
        const auto work = [&client, batch, session, request, ticket] {
            std::exception_ptr failure;
            try {
                if (request.ulItemCount != 0) batch->run();
            } catch (const std::exception&) {
                failure = std::current_exception();
            }
            fail_items_unless_ok(code_of(failure), &request);
            client.submitted_items() -= request.ulItemCount;
            session->completions.fulfil(ticket, {}, failure);
        };
        client.submitted_items() += request.ulItemCount;
        try {
            client.workers().post(work);
        } catch (const std::exception&) { // with no thread for it, it is done now
            work();
        }
        return CKR_OK;
    });
    return fail_items_unless_ok(result, given);
}

CK_RV complete_batches(CK_SESSION_HANDLE handle, CLHSM_COMPLETION* completions, CK_ULONG room, CK_ULONG* count) {
    return with_session(handle, [&](Client& /*client*/, RemoteSession& session) {
        return pkcs11::give_completions(session.completions, completions, room, count, code_of);
    });
}

CK_RV get_descriptor(CK_SESSION_HANDLE handle, int* output) {
    return with_session(handle, [&](Client& /*client*/, RemoteSession& session) {
        int& descriptor = required(output);
        descriptor = session.completions.descriptor();
        return CKR_OK;
    });
}

// These read no column, so only the roles need be sound.
Reply ask_about(v1::Function function, Client& client, CK_SESSION_HANDLE handle, const CLHSM_BATCH* given) {
    const std::shared_ptr<RemoteSession> session = session_if_any(client, handle);
    const CLHSM_BATCH& batch = read_request(given);
    Request request = request_for(function);
    request.set_count(batch.ulItemCount);
    request.set_batch_flags(batch.flags);
    for (CK_ULONG i = 0; batch.pColumns != nullptr && i < std::min(batch.ulColumnCount, pkcs11::last_role); i++)
        request.add_columns()->set_role(batch.pColumns[i].role);
    const Purpose purpose{batch.operation, SentMechanism(required(batch.pMechanism)), batch.hKey};
    client.state().address_to_home(session.get(), purpose, request, false);
    return client.ask(request);
}

CK_RV warm_up(CK_SESSION_HANDLE handle, const CLHSM_BATCH* given) {
    return with_client([&](Client& client) { return code_of(ask_about(v1::WARM_UP, client, handle, given)); });
}

CK_RV get_device(CK_SESSION_HANDLE handle, const CLHSM_BATCH* given, CK_UTF8CHAR* name, CK_ULONG* name_size) {
    return with_client([&](Client& client) {
        const Reply reply = ask_about(v1::GET_DEVICE, client, handle, given);
        return reply.code() != CKR_OK ? code_of(reply) : pkcs11::give_list(bytes_of(reply.data()), name, name_size);
    });
}

CK_RV allocate_buffer(CK_ULONG size, void** output) {
    return with_client([&](Client& client) {
        void*& buffer = required(output);
        pkcs11::check_buffer_size(size);
        Secret memory(size);
        void* const start = memory.data();
        const std::lock_guard lock(client.buffers().mutex);
        buffer = client.buffers().by_start.emplace(start, std::move(memory)).first->first;
        return CKR_OK;
    });
}

CK_RV free_buffer(void* buffer) {
    return with_client([&](Client& client) {
        const std::lock_guard lock(client.buffers().mutex);
        pkcs11::require_argument(client.buffers().by_start.erase(buffer) == 1, "that is no buffer from AllocateBuffer");
        return CKR_OK;
    });
}

} // namespace

// The module keeps the last error itself.
constexpr CLHSM_BATCH_FUNCTIONS batch_functions{{CLHSM_BATCH_VERSION_MAJOR, CLHSM_BATCH_VERSION_MINOR},
                                                run_batch,
                                                allocate_buffer,
                                                free_buffer,
                                                get_device,
                                                nullptr,
                                                submit_batch,
                                                complete_batches,
                                                get_descriptor,
                                                warm_up};

} // namespace clhsm::remote
