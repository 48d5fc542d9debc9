#pragma once

#include "emulator/store/login.h"
#include "network/server/accounts.h"
#include "network/trust/wrong_pins.h"

namespace clhsm::server {

// The wrong PINs of the clients that have certificates. Any number of threads may call it at once.
class Lockouts {
public:
    explicit Lockouts(std::filesystem::path home) : home_(std::move(home)) {}

    // Null for the local client, whose wrong PINs the store counts.
    std::unique_ptr<emulator::PinCounter> counter_for(const std::shared_ptr<Account>& account);

    // It must trade counts with the other members, and return once they have answered or cannot. It is set first.
    void on_attempt(std::function<void()> trade) { trade_ = std::move(trade); }
    std::string text();
    void merge(const network::WrongPins& other);
    // Merges the file, which `clhsm client unlock` writes too, and saves what it lacks.
    void keep_file() noexcept;
    std::set<std::string> locked_certificates();

private:
    class Counter;

    std::filesystem::path home_;
    std::function<void()> trade_ = [] {};
    std::mutex mutex_;
    network::WrongPins counts_;

    std::mutex file_mutex_; // taken before mutex_
    network::WrongPins saved_;
    std::array<std::int64_t, 4> file_state_{};
    std::string last_fault_;
};

} // namespace clhsm::server
