// A login to the token that a URI names, which comes back by itself when it is lost.
#pragma once

#include "clients/token/session_pool.h"
#include "clients/token/uri.h"

#include <atomic>
#include <chrono>

namespace clhsm::client {

class PinRefused : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Work that throws this is run again after a new login.
class SessionLost : public std::runtime_error {
public:
    SessionLost() : std::runtime_error("the token keeps dropping its sessions or their login") {}
};

// Modules differ in what they answer once a session has gone, so this asks. `code` is what a call has just returned.
void throw_if_lost(const TokenSession& session, CK_RV code, bool had_login = true);

// Safe across threads.
class Link {
public:
    // `login` counts the logins. An object's handle from an earlier one means nothing.
    using Work = std::function<void(const TokenSession& session, std::uint64_t login)>;

    // Public keys need no token at all in a module with batches, and in any other a login only if a PIN is given.
    enum class Login { always, if_needed };

    // The links of the whole process.
    struct Registry;

    // A `pin` stands in for the URI's. Nothing is loaded until the first use.
    Link(TokenUri uri, std::optional<Secret> pin, Login login = Login::always);
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    ~Link();

    const TokenUri& uri() const { return uri_; }
    // Throws PinRefused, or std::runtime_error if the token cannot be reached.
    void use(const Work& work);

private:
    struct Library;

    static std::shared_ptr<Library> library_at(const std::filesystem::path& path);
    void give_up(std::uint64_t lost_login);
    void mend(std::uint64_t lost_login);
    void connect();
    // False if it did without.
    bool log_in(const TokenSession& session, const Token& token);

    TokenUri uri_;
    std::optional<Secret> pin_;
    Login login_;
    std::shared_ptr<Library> library_;
    std::atomic<std::uint64_t> last_fruitful_login_{0};

    // These change only while no call is in the module.
    std::optional<SessionPool> sessions_;
    std::uint64_t logins_ = 0;
    bool has_login_ = false;
    std::optional<Secret> refused_pin_;
    std::exception_ptr failure_;
    std::chrono::steady_clock::time_point next_attempt_;
};

} // namespace clhsm::client
