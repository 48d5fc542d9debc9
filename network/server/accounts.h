// Who the clients are, and how much each is using. Any number of threads may call all this at once.
#pragma once

#include "emulator/error.h"
#include "network/server/metrics.h"
#include "network/server/settings.h"
#include "network/trust/registry.h"
#include "support/text.h"

#include <condition_variable>
#include <deque>
#include <map>

namespace clhsm::server {

// A request that a guard has stopped.
class Refused : public emulator::Error {
public:
    Refused(Refusal kind, CK_RV code, const std::string& reason) : Error(code, reason), kind_(kind) {}
    Refusal kind() const { return kind_; }

private:
    Refusal kind_;
};

inline void require_form(bool condition, const char* reason) {
    if (!condition) throw Refused(Refusal::malformed, CKR_ARGUMENTS_BAD, reason);
}

// Some of a limited count, for as long as this lives. What is alone may always go ahead.
class Share {
public:
    Share(std::atomic<std::size_t>& count, std::size_t amount, std::size_t limit)
        : count_(count), amount_(amount), before_(count.fetch_add(amount)), limit_(limit) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { count_ -= amount_; }

    bool is_granted() const { return before_ == 0 || before_ + amount_ <= limit_; }

private:
    std::atomic<std::size_t>& count_;
    std::size_t amount_;
    std::size_t before_;
    std::size_t limit_;
};

class Account {
public:
    // For those who can open a Unix socket of the server's.
    Account() : registration_{"local", {}, {}, {}}, actor_("local"), is_local_(true) {}
    explicit Account(network::Registration registration)
        : registration_(std::move(registration)), actor_("client:" + printable(name())) {}

    const std::string& name() const { return registration_.name; }
    const std::string& fingerprint() const { return registration_.fingerprint; }
    bool is_local() const { return is_local_; }
    bool is_member() const { return registration_.is_member; }
    bool is_administrator() const { return registration_.access == network::Access::administrator; }
    // As the audit log names it.
    const std::string& actor() const { return actor_; }
    emulator::Privileges privileges() const {
        return {registration_.access == network::Access::crypto_user ? emulator::Role(CKU_CRYPTO_USER) : std::nullopt,
                is_local_};
    }
    bool is_revoked() const { return is_revoked_; }
    bool may_use(CK_SLOT_ID slot);
    // Throws CKR_SLOT_ID_INVALID, as for a slot that is not there.
    void require_slot(CK_SLOT_ID slot);
    // Null if it is no longer listed, or has been revoked.
    void update(const network::Registration* registration);

    // Runs what checks or sets a PIN, which takes much time and memory, when it is this client's turn.
    CK_RV try_pin(const ClientLimits& limits, const std::function<CK_RV()>& attempt);

    std::atomic<std::size_t> streams{0};
    std::atomic<std::size_t> sessions{0};
    std::atomic<std::size_t> calls{0};
    std::atomic<std::size_t> items{0};
    std::atomic<std::size_t> memory{0};

private:
    std::mutex mutex_;
    network::Registration registration_; // only its slots change
    std::string actor_;
    bool is_local_ = false;
    std::atomic<bool> is_revoked_{false};

    std::condition_variable turn_ended_;
    std::size_t pins_under_way_ = 0;
    std::deque<host::Clock::time_point> wrong_pins_;
};

class Accounts {
public:
    explicit Accounts(std::filesystem::path home) : home_(std::move(home)) {}

    // Reads clients.json again if it has changed. If that throws, the accounts stay as they were.
    void reload();
    void reload_or_log();
    // The file's text, and what it says.
    struct List {
        std::string text;
        network::Registry registry;
    };
    std::shared_ptr<const List> list();
    // For those that the group has revoked, whatever the file says.
    void revoke(const network::Revocations& revoked);

    const std::shared_ptr<Account>& local() const { return local_; }
    // Null for a certificate that is not listed.
    std::shared_ptr<Account> find(const std::string& fingerprint);
    // For a certificate that may have been issued this moment.
    std::shared_ptr<Account> find_or_reload(const std::string& fingerprint);
    void add_usage(Gauges& gauges);

private:
    void update_accounts();

    std::filesystem::path home_;
    std::shared_ptr<Account> local_ = std::make_shared<Account>();
    std::mutex mutex_;
    std::array<std::int64_t, 4> file_state_{};
    std::shared_ptr<const List> list_ = std::make_shared<List>();
    network::Revocations revoked_;
    std::map<std::string, std::shared_ptr<Account>> by_fingerprint_;
};

} // namespace clhsm::server
