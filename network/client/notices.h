#pragma once

#include "clhsm.pb.h"
#include "network/trust/credentials.h"

#include <atomic>
#include <mutex>
#include <optional>

namespace clhsm::remote {

// What the group's authority has told this client: the latest promotion, and the members that are revoked. It keeps
// them in its home where it can, so that a restart forgets neither. Any number of threads may call it at once.
class Notices {
public:
    // A client on Unix sockets has no credentials.
    Notices(const std::optional<network::Credentials>& own, const std::filesystem::path& home);

    // From a member. Returns the promotion that it knows of.
    std::uint64_t take(const v1::Signed& whole);

    std::uint64_t promotion() const { return promotion_; }
    // For a member that knows of less. It is empty if the latest has no signature.
    v1::Signed latest();

    // Asked at each handshake.
    bool admit(const std::string& fingerprint);
    // True once, after a member that has been admitted is revoked.
    bool must_reconnect();

private:
    // These need mutex_. The first returns whether it brought news.
    bool keep(const v1::Signed& whole, const v1::Notice& notice);
    void load();
    void save();

    network::Certificate authority_;
    std::filesystem::path file_;
    std::atomic<std::uint64_t> promotion_{0};

    std::mutex mutex_;
    std::vector<std::pair<v1::Signed, v1::Notice>> kept_;
    std::uint64_t signed_promotion_ = 0;
    std::set<std::string> revoked_;
    std::set<std::string> admitted_;
};

} // namespace clhsm::remote
