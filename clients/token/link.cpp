#include "clients/token/link.h"

#include <set>
#include <shared_mutex>

namespace clhsm::client {
namespace {

// A call gives up after so many losses, and sooner if the logins serve no other call either.
constexpr int most_losses = 32;
constexpr int most_fruitless_logins = 3;
// A token that is down is asked this often. Calls in between fail at once, with the last reason.
constexpr std::chrono::milliseconds pause_after_failure(250);
// A module that fails after so long has waited for its appliance, and would wait as long in each further call.
constexpr std::chrono::milliseconds long_wait(900);

// It holds the failure that was being handled.
struct TokenIsDown : std::exception, std::nested_exception {};

bool is_logged_in(const CK_SESSION_INFO& info) {
    return info.state == CKS_RO_USER_FUNCTIONS || info.state == CKS_RW_USER_FUNCTIONS;
}

} // namespace

void throw_if_lost(const TokenSession& session, CK_RV code, bool had_login) {
    if (session.handle() == CK_INVALID_HANDLE && code != CKR_CRYPTOKI_NOT_INITIALIZED) return;
    CK_SESSION_INFO info{};
    if (code == CKR_DEVICE_REMOVED || code == CKR_TOKEN_NOT_PRESENT || code == CKR_SESSION_CLOSED ||
        session.module()->C_GetSessionInfo(session.handle(), &info) != CKR_OK || (had_login && !is_logged_in(info)))
        throw SessionLost();
}

// C_Initialize is the whole process's, so all links to one module share this.
struct Link::Library {
    // A shared mutex lets readers pass a waiting writer. The gate does not.
    std::shared_lock<std::shared_mutex> for_calls() {
        const std::lock_guard turn(gate);
        return std::shared_lock(calls);
    }
    std::unique_lock<std::shared_mutex> for_mending() {
        const std::lock_guard turn(gate);
        return std::unique_lock(calls);
    }

    // A module that has restarted gives out the old handles again, so none may be kept or closed after that.
    void disconnect_all() {
        for (Link* link : connected) link->sessions_.reset();
        connected.clear();
    }
    void stop_if_unused() {
        if (connected.empty()) module.reset();
    }

    std::filesystem::path path;
    std::mutex gate;
    std::shared_mutex calls;
    std::optional<Module> module;
    std::set<Link*> connected;
};

struct Link::Registry {
    std::mutex mutex;
    std::map<std::filesystem::path, std::weak_ptr<Library>> libraries;
};

// Each client library has a copy of this file. A program that is linked to several gets this from the first of them.
extern "C" [[gnu::visibility("default"), gnu::weak]] Link::Registry* clhsm_private_links() {
    static const Immortal<Link::Registry> registry;
    return &*registry;
}

std::shared_ptr<Link::Library> Link::library_at(const std::filesystem::path& path) {
    Registry* const registry = clhsm_private_links();
    std::error_code unresolved;
    const std::filesystem::path real = std::filesystem::canonical(path, unresolved);

    const std::lock_guard lock(registry->mutex);
    std::weak_ptr<Library>& known = registry->libraries[unresolved ? path : real];
    std::shared_ptr<Library> library = known.lock();
    if (library) return library;
    known = library = std::make_shared<Library>();
    // Links stay unresolved, since a module may go by the name that it was loaded under.
    library->path = path.has_parent_path() ? std::filesystem::absolute(path) : path;
    return library;
}

Link::Link(TokenUri uri, std::optional<Secret> pin, Login login)
    : uri_(std::move(uri)), pin_(std::move(pin)), login_(login), library_(library_at(uri_.module_path())) {}

Link::~Link() {
    const auto alone = library_->for_mending();
    sessions_.reset();
    library_->connected.erase(this);
    library_->stop_if_unused();
}

void Link::use(const Work& work) {
    int fruitless_logins = 0;
    for (int losses = 0;; losses++) {
        auto calling = library_->for_calls();
        const std::uint64_t login = logins_;
        const auto watched = [&](const TokenSession& session) {
            const auto start = std::chrono::steady_clock::now();
            try {
                work(session, login);
                if (last_fruitful_login_ != login) last_fruitful_login_ = login;
            } catch (const Error& error) {
                if (error.code() == CKR_DEVICE_ERROR && std::chrono::steady_clock::now() - start > long_wait)
                    throw TokenIsDown();
                throw_if_lost(session, error.code(), has_login_);
                throw;
            }
        };
        try {
            if (sessions_) return sessions_->lend(watched);
        } catch (const SessionLost&) { // mended below
        } catch (const SessionPool::Closed&) {
        } catch (const TokenIsDown& down) {
            calling.unlock();
            give_up(login);
            down.rethrow_nested();
        }
        if (sessions_ && last_fruitful_login_ != login) fruitless_logins++;
        if (losses == most_losses || fruitless_logins == most_fruitless_logins) throw SessionLost();
        calling.unlock();
        mend(login);
    }
}

// Stopping the module first lets its sessions be closed without a wait.
void Link::give_up(std::uint64_t lost_login) {
    const auto alone = library_->for_mending();
    if (!sessions_ || logins_ != lost_login || !library_->module->stop_early()) return;
    library_->disconnect_all();
    library_->stop_if_unused();
}

void Link::mend(std::uint64_t lost_login) {
    const auto alone = library_->for_mending();
    if (sessions_ && logins_ != lost_login) return; // another thread has
    if (sessions_) library_->disconnect_all();
    const auto start = std::chrono::steady_clock::now();
    if (failure_ && start < next_attempt_) std::rethrow_exception(failure_);

    // Some modules find their appliance again only in C_Initialize, so a failure ends with C_Finalize.
    for (bool may_restart = library_->module.has_value();; may_restart = false) {
        try {
            connect();
            failure_ = nullptr;
            return;
        } catch (const std::exception&) {
            sessions_.reset();
            library_->stop_if_unused();
            if (may_restart && !library_->module) continue;
            failure_ = std::current_exception();
            // A caller with one thread must not spend all of its time waiting for a token that is silent.
            const auto end = std::chrono::steady_clock::now();
            next_attempt_ = end + (end - start > long_wait && logins_ != 0 ? end - start : pause_after_failure);
            throw;
        }
    }
}

void Link::connect() {
    const Module& module = library_->module ? *library_->module : library_->module.emplace(library_->path);
    if (login_ == Login::if_needed && module.has_batches()) {
        sessions_.emplace(module, 0, TokenSession::Access::none);
    } else {
        const Token token = uri_.find_token(module);
        sessions_.emplace(module, token.slot, TokenSession::Access::read_only).lend([&](const TokenSession& session) {
            has_login_ = log_in(session, token);
        });
    }
    library_->connected.insert(this);
    logins_++;
}

bool Link::log_in(const TokenSession& session, const Token& token) {
    CK_SESSION_INFO info{};
    session.module().check(session.module()->C_GetSessionInfo(session.handle(), &info), "read the session's state");
    if (is_logged_in(info)) return true; // a login is the whole process's

    const std::optional<Secret> given = pin_ ? pin_ : uri_.pin();
    if (!given && login_ == Login::if_needed) return false;
    if (!given && (token.info.flags & CKF_PROTECTED_AUTHENTICATION_PATH) == 0)
        throw std::runtime_error("the token needs a PIN: give pin-source=FILE in the URI, or set CLHSM_PIN");
    const Secret pin = given.value_or(Secret());
    if (pin == refused_pin_)
        throw PinRefused("cannot log in: the PIN is wrong, and is not tried again until pin-source holds another");
    try {
        session.login(uri_.role(), pin);
    } catch (const Error& error) {
        if (error.code() == CKR_USER_ALREADY_LOGGED_IN) return true;
        if (error.code() != CKR_PIN_INCORRECT && error.code() != CKR_PIN_LEN_RANGE && error.code() != CKR_PIN_INVALID)
            throw;
        refused_pin_ = pin;
        throw PinRefused(error.what());
    }
    return true;
}

} // namespace clhsm::client
