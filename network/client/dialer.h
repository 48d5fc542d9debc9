#pragma once

#include "network/address.h"
#include "network/wire/descriptor.h"

#include <future>

namespace clhsm::remote {

// Opens sockets to one address. If that is a name, it stays with one of the name's addresses until that fails, and then
// looks the name up again. Any number of threads may call it at once.
class Dialer {
public:
    explicit Dialer(network::Address address) : address_(std::move(address)) {}

    // Throws ConnectionError.
    network::Descriptor connect(const network::Timeouts& timeouts);
    // Changes whenever it has gone over to another address.
    std::uint64_t moves() const { return moves_; }

private:
    using Found = std::vector<network::SocketAddress>;

    Found look_up(const network::Timeouts& timeouts);

    network::Address address_;
    std::atomic<std::uint64_t> moves_{0};

    std::mutex mutex_;
    std::shared_future<Found> found_;
    network::Clock::time_point next_look_up_{};
    bool has_failed_ = false;
    network::SocketAddress last_good_;
    std::size_t first_to_try_ = 0;
};

} // namespace clhsm::remote
