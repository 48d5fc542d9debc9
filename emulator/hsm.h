#pragma once

#include "emulator/appliance.h"
#include "emulator/sessions/session.h"

namespace clhsm::emulator {

// The appliance as one application sees it: its slots, with their logins and handles, and its open sessions.
class Hsm {
public:
    // Throws if the store is damaged or a forced device is absent. Nothing is written until a token is initialised.
    Hsm(const std::filesystem::path& home, host::Settings settings);
    // One of several. It issues no handle below `first_handle`, which leaves those for it to adopt.
    Hsm(std::shared_ptr<Appliance> appliance, CK_ULONG first_handle, std::unique_ptr<PinCounter> pin_counter = nullptr,
        Privileges privileges = {});

    Hsm(const Hsm&) = delete;
    Hsm& operator=(const Hsm&) = delete;
    ~Hsm();

    // Saves the counts of operations, unless that would mean waiting.
    void offer_counts();

    // Those that have been listed, with no look at the store.
    std::vector<Partition*> known_partitions();

    // CLHSM_HOME, or its default.
    static std::filesystem::path home_from_environment();

    host::Engine& engine() { return appliance_->engine(); }

    // The initialised partitions, and then one empty slot.
    std::vector<CK_SLOT_ID> slots();
    Partition& partition(CK_SLOT_ID slot);

    CK_SESSION_HANDLE open_session(CK_SLOT_ID slot, bool can_write, bool is_asynchronous = false);
    void adopt_session(CK_SLOT_ID slot, const Caller& caller, bool is_asynchronous);
    // The first gives null where the second throws.
    std::shared_ptr<Session> find_session(CK_SESSION_HANDLE handle);
    std::shared_ptr<Session> session(CK_SESSION_HANDLE handle);
    std::size_t session_count();
    void close_session(CK_SESSION_HANDLE handle);
    void close_sessions(CK_SLOT_ID slot);
    // Also ends the operations that hold secret or private keys.
    void logout(Partition& partition, const Dialect& dialect);

    // What the session objects take.
    std::size_t session_bytes();

    void* allocate_buffer(std::size_t size);
    void free_buffer(void* buffer);

private:
    struct Sessions {
        std::mutex mutex;
        std::unordered_map<CK_SESSION_HANDLE, std::shared_ptr<Session>> open;
    };

    std::vector<std::shared_ptr<Session>> sessions_of(const Partition& partition);
    bool try_close(CK_SESSION_HANDLE handle);

    std::shared_ptr<Appliance> appliance_;
    std::unique_ptr<PinCounter> pin_counter_;
    Privileges privileges_;
    HandleSource object_handles_;
    HandleSource session_handles_;

    std::mutex mutex_;
    std::map<CK_SLOT_ID, std::unique_ptr<Partition>> partitions_;
    std::map<void*, std::shared_ptr<std::uint8_t>> buffers_;
    Striped<Sessions> sessions_; // by handle
};

} // namespace clhsm::emulator
