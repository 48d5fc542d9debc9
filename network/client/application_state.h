#pragma once

#include "network/client/line.h"
#include "network/client/session.h"
#include "support/striped.h"

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace clhsm::remote {

// The application's sessions, logins and handles: all that another member needs to take over. It holds no PIN and no
// key that the client could open. Any number of threads may call it at once.
class ApplicationState {
public:
    // Throws CKR_SESSION_HANDLE_INVALID.
    std::shared_ptr<RemoteSession> session(CK_SESSION_HANDLE handle);
    std::vector<std::shared_ptr<RemoteSession>> sessions(std::optional<CK_SLOT_ID> slot = {});
    bool is_stored(CK_OBJECT_HANDLE handle);
    bool is_private(CK_OBJECT_HANDLE handle);
    // CK_INVALID_HANDLE unless it is a session object.
    CK_SESSION_HANDLE owner_of(CK_OBJECT_HANDLE handle);

    // Takes in what the home has answered.
    void note(const Request& request, const Reply& reply);

    // Whether a server has accepted such an Init, since the key or the login last changed.
    bool was_accepted(const RemoteSession* session, const Purpose& purpose);
    void accept(const RemoteSession* session, const Purpose& purpose);

    // These fill in what the request is for. The first returns false unless any member could run it.
    bool address_to_any(const RemoteSession* session, const Purpose& purpose, Request& request);
    void address_to_home(const RemoteSession* session, const Purpose& purpose, Request& request, bool doubts_login);

    CK_ULONG first_free_handle();
    std::vector<Request> restore_requests();
    // By what a member has answered to those.
    bool is_behind(const Reply& restored);
    bool lacks_logins(const Reply& restored);
    void note_restored(const Reply& restored, bool is_primary);

private:
    using Shapes = std::unordered_set<std::string>;
    struct Known {
        v1::Binding binding;
        Shapes accepted;
    };
    struct Token {
        std::size_t sessions = 0;
        std::optional<v1::Login> login;
        std::uint64_t last_stored_id = 0;
        Shapes accepted; // with no key
    };
    struct Open {
        std::shared_ptr<RemoteSession> session;
        std::unordered_set<CK_OBJECT_HANDLE> objects{};
    };

    void bind(const v1::Binding& binding);
    void forget(CK_OBJECT_HANDLE handle);
    void log_out(CK_SLOT_ID slot);
    void close(CK_SESSION_HANDLE handle);
    void refresh(const Request& request, const Reply& reply);
    Shapes* accepted_for(const RemoteSession* session, CK_OBJECT_HANDLE key);

    ReadMostlyMutex mutex_;
    std::unordered_map<CK_SESSION_HANDLE, Open> sessions_;
    std::map<CK_SLOT_ID, Token> tokens_; // those with sessions
    std::map<CK_OBJECT_HANDLE, Known> objects_;
    Shapes accepted_without_session_;
    CK_ULONG last_handle_ = 0;
};

} // namespace clhsm::remote
