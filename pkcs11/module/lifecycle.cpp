// C_Initialize and C_Finalize, and what a fork or an exit does to the module.
#include "pkcs11/module/lifecycle.h"

#include "emulator/settings/configuration.h"
#include "support/paths.h"

#include <pthread.h>

namespace clhsm::pkcs11 {

using emulator::Hsm;

namespace {

struct Process {
    void publish(const std::shared_ptr<Hsm>& shared) {
        for_calls.publish(shared);
        hsm = shared;
    }

    std::mutex mutex; // for C_Initialize and C_Finalize
    std::shared_ptr<Hsm> hsm;
    StripedPointer<Hsm> for_calls;
    Process* inherited = nullptr;
};

// Never destroyed: exit handlers may still call the module, and the library is linked so that it stays loaded.
Process* current = nullptr;
// While the module is a client.
std::atomic<const Transport*> transport{nullptr};

// A child has its parent's memory but not its threads, locks or devices. It must not even destroy those, so it
// sets them aside and starts uninitialised, as the standard has it.
void after_fork_in_child() {
    emulator::Store::gate().unlock();
    SecretMemory::start_afresh();
    auto* fresh = new (std::nothrow) Process;
    if (fresh != nullptr) fresh->inherited = current;
    current = fresh;
    transport = nullptr;
}

Process& process() {
    static const bool ready = [] {
        current = new Process;
        return pthread_atfork([] { emulator::Store::gate().lock(); }, [] { emulator::Store::gate().unlock(); },
                              after_fork_in_child) == 0;
    }();
    if (!ready || current == nullptr) throw std::bad_alloc();
    return *current;
}

// The module always uses the system's locks, which serves callers that offer their own too.
void check_arguments(const CK_C_INITIALIZE_ARGS& arguments) {
    const std::array given{arguments.CreateMutex != nullptr, arguments.DestroyMutex != nullptr,
                           arguments.LockMutex != nullptr, arguments.UnlockMutex != nullptr};
    emulator::require(arguments.pReserved == nullptr, CKR_ARGUMENTS_BAD, "pReserved must be NULL");
    emulator::require(std::count(given.begin(), given.end(), true) % 4 == 0, CKR_ARGUMENTS_BAD,
                      "give all four mutex functions or none");
    emulator::require(!given[0] || (arguments.flags & CKF_OS_LOCKING_OK) != 0, CKR_CANT_LOCK,
                      "the module uses the system's locks, so it needs CKF_OS_LOCKING_OK");
}

// A provider of OpenSSL's calls C_Finalize only within OpenSSL's clean-up, when the store can no longer be written.
void save_counts_at_exit() {
    if (current == nullptr) return;
    const std::unique_lock lock(current->mutex, std::try_to_lock);
    if (lock && current->hsm && host::crypto_is_running()) current->hsm->offer_counts();
}

// A client needs threads, whatever the caller has said of them. GnuTLS forbids them always, and could not be a client.
CK_RV start_client(const emulator::Configuration& configuration) {
    emulator::ClientSettings settings = configuration.client;
    settings.queue_items = configuration.limits.queue_items;
    settings.is_luna_client = is_loaded_as_luna();
    const Transport& loaded = load_transport();
    const CK_RV code = loaded.start(settings, remember);
    if (code == CKR_OK) transport = &loaded;
    return code;
}

CK_RV start(Process& state, CK_FLAGS flags) {
    emulator::require(host::crypto_is_running(), CKR_GENERAL_ERROR, "OpenSSL has been shut down");
    const host::ErrorQueueScope errors;
    try {
        const emulator::Configuration configuration = emulator::read_configuration(clhsm_home());
        if (!configuration.client.servers.empty()) return start_client(configuration);

        host::Settings settings = host::Settings::from_environment();
        settings.limits = configuration.limits;
        settings.may_start_threads = (flags & CKF_LIBRARY_CANT_CREATE_OS_THREADS) == 0;
        const auto hsm = std::make_shared<Hsm>(Hsm::home_from_environment(), std::move(settings));
        // Last, so that it runs before the handlers of the libraries that it needs.
        static const bool is_registered = std::atexit(save_counts_at_exit) == 0;
        if (!is_registered) throw std::bad_alloc();
        state.publish(hsm);
        return CKR_OK;
    } catch (const std::runtime_error& error) {
        throw Error(CKR_GENERAL_ERROR, error.what()); // C_Initialize has no code for a device or a token
    }
}

} // namespace

std::shared_ptr<Hsm> current_hsm() {
    std::shared_ptr<Hsm> hsm = process().for_calls.get();
    emulator::require(hsm != nullptr, CKR_CRYPTOKI_NOT_INITIALIZED, "C_Initialize has not been called in this process");
    emulator::require(host::crypto_is_running(), CKR_CRYPTOKI_NOT_INITIALIZED, "OpenSSL has been shut down");
    return hsm;
}

const Functions& served() noexcept {
    clear_last_error();
    const Transport* client = transport;
    return client != nullptr && host::crypto_is_running() ? client->functions : functions_in_process;
}

void require_initialized() {
    if (transport == nullptr) current_hsm();
}

} // namespace clhsm::pkcs11

using namespace clhsm;
using namespace clhsm::pkcs11;

CK_RV C_Initialize(void* init_args) {
    return guarded([&] {
        const auto* arguments = static_cast<const CK_C_INITIALIZE_ARGS*>(init_args);
        if (arguments != nullptr) check_arguments(*arguments);
        Process& state = process();
        const std::lock_guard lock(state.mutex);
        emulator::require(state.hsm == nullptr && transport == nullptr, CKR_CRYPTOKI_ALREADY_INITIALIZED,
                          "the module is initialised already");
        return start(state, arguments != nullptr ? arguments->flags : 0);
    });
}

CK_RV C_Finalize(void* reserved) {
    return guarded([&] {
        emulator::require(reserved == nullptr, CKR_ARGUMENTS_BAD, "pReserved must be NULL");
        Process& state = process();
        const std::lock_guard lock(state.mutex);
        emulator::require(state.hsm != nullptr || transport != nullptr, CKR_CRYPTOKI_NOT_INITIALIZED,
                          "C_Initialize has not been called in this process");
        const Transport* client = transport.exchange(nullptr);
        // After OPENSSL_cleanup, freeing a key would crash. The process is ending, so the HSM is left as it is.
        if (!host::crypto_is_running()) return;
        if (client != nullptr) client->stop();
        state.publish(nullptr);
    });
}
