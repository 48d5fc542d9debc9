#include "network/client/entry.h"

#include "support/handles.h"
#include "support/text.h"

#include <unistd.h>

namespace clhsm::remote {
namespace {

struct Process {
    std::mutex mutex;
    std::shared_ptr<Client> client;
    std::atomic<pid_t> owner{0}; // of gRPC's threads and descriptors
    pkcs11::Transport::Report report = nullptr;
};

Process& process() {
    static const Immortal<Process> state;
    return *state;
}

CK_RV start_client(const emulator::ClientSettings& settings, pkcs11::Transport::Report report) noexcept {
    try {
        Process& state = process();
        if (state.report == nullptr) state.report = report;
        if (state.owner != 0 && state.owner != getpid()) {
            throw std::runtime_error(
                "this process was forked from a client of a server, and gRPC cannot be used on both sides of a fork; "
                "call C_Finalize before forking, or C_Initialize only after it");
        }
        state.owner = getpid();
        const BlockedSignals blocked; // gRPC starts its threads now
        auto client = std::make_shared<Client>(settings);
        const std::lock_guard lock(state.mutex);
        state.client = std::move(client);
        return CKR_OK;
    } catch (const std::exception& error) {
        return report(CKR_GENERAL_ERROR, error.what());
    }
}

void stop_client() noexcept {
    std::unique_lock lock(process().mutex);
    std::shared_ptr<Client> last = std::exchange(process().client, nullptr);
    lock.unlock();
    last.reset();
    free_buffers();
    if (process().owner == getpid() && transport_has_ended()) process().owner = 0;
}

} // namespace

std::shared_ptr<Client> current_client() {
    const std::lock_guard lock(process().mutex);
    emulator::require(process().client != nullptr, CKR_CRYPTOKI_NOT_INITIALIZED, "C_Finalize has just been called");
    return process().client;
}

CK_RV code_of(const Reply& reply) noexcept {
    return reply.reason().empty() ? reply.code() : process().report(reply.code(), reply.reason().c_str());
}

CK_RV code_of(const std::exception_ptr& failure) noexcept try {
    if (failure) std::rethrow_exception(failure);
    return CKR_OK;
} catch (const Error& error) {
    return process().report(error.code(), error.what());
} catch (const std::bad_alloc&) {
    return process().report(CKR_HOST_MEMORY, "out of memory");
} catch (const std::exception& error) {
    return process().report(CKR_GENERAL_ERROR, error.what());
}

void require_ok(const Reply& reply) {
    if (reply.code() != CKR_OK) throw Error(reply.code(), reply.reason());
}

Request request_for(v1::Function function, const RemoteSession* session) {
    Request request;
    request.set_function(function);
    if (session != nullptr) request.set_session(session->handle);
    return request;
}

std::string sendable(const Client& client, ByteView data) {
    if (data.size() > client.most_data()) {
        throw Error(CKR_DATA_LEN_RANGE, "the server takes at most " +
                                            with_commas(static_cast<double>(client.most_data())) +
                                            " bytes in one call; give the data in parts");
    }
    return std::string(text_of(data));
}

void offer_room(Request& request, CK_BYTE* output, const CK_ULONG* size) {
    const ByteSpan room = pkcs11::output_room(output, size);
    if (output != nullptr) request.set_room(room.size());
}

CK_RV give_output(const Reply& reply, CK_BYTE* output, CK_ULONG* size) {
    if (reply.code() == CKR_OK && output != nullptr) {
        emulator::require(reply.size() == reply.data().size() && reply.size() <= *size, CKR_DEVICE_ERROR,
                          "the server's answer has the wrong length");
        std::copy(reply.data().begin(), reply.data().end(), output);
    }
    if (reply.reason().empty()) *size = reply.size();
    return code_of(reply);
}

extern "C" [[gnu::visibility("default")]] constexpr pkcs11::Transport clhsm_transport{
    pkcs11::module_version,
    start_client,
    stop_client,
    {CLHSM_SERVED_FUNCTIONS(CLHSM_SERVED_ADDRESS) & batch_functions}};

} // namespace clhsm::remote
