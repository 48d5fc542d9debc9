#include "network/client/entry.h"

#include "support/text.h"

#include <pthread.h>

namespace clhsm::remote {
namespace {

struct Process {
    StripedPointer<Client> client{};
    pkcs11::Transport::Report report = nullptr;
    Process* inherited = nullptr;
};

Process* current = nullptr;

// A child has its parent's client but not its threads or connections, so it must not even destroy it.
bool is_forked = false;

void after_fork_in_child() {
    SecretMemory::start_afresh();
    is_forked = true;
}

// The module never calls these two at once.
CK_RV start_client(const emulator::ClientSettings& settings, pkcs11::Transport::Report report) noexcept try {
    if (current == nullptr && pthread_atfork(nullptr, nullptr, after_fork_in_child) != 0) throw std::bad_alloc();
    if (current == nullptr || is_forked) current = new Process{.report = report, .inherited = current};
    is_forked = false;
    current->client.publish(std::make_shared<Client>(settings));
    return CKR_OK;
} catch (const std::exception& error) {
    return report(CKR_GENERAL_ERROR, error.what());
}

void stop_client() noexcept { current->client.publish(nullptr); }

} // namespace

std::shared_ptr<Client> current_client() {
    std::shared_ptr<Client> client = current->client.get();
    emulator::require(client != nullptr, CKR_CRYPTOKI_NOT_INITIALIZED, "C_Finalize has just been called");
    return client;
}

CK_RV code_of(const Reply& reply) noexcept {
    return reply.reason().empty() ? reply.code() : current->report(reply.code(), reply.reason().c_str());
}

CK_RV code_of(const std::exception_ptr& failure) noexcept try {
    if (failure) std::rethrow_exception(failure);
    return CKR_OK;
} catch (const Error& error) {
    return current->report(error.code(), error.what());
} catch (const std::bad_alloc&) {
    return current->report(CKR_HOST_MEMORY, "out of memory");
} catch (const std::exception& error) {
    return current->report(CKR_GENERAL_ERROR, error.what());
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
