#pragma once

#include "emulator/store/store.h"
#include "network/server/rpc.h"
#include "network/server/settings.h"

#include <condition_variable>
#include <thread>

namespace clhsm::server {

// Keeps this member's partitions and clients equal to the primary's.
class Follower {
public:
    // Returns once it has caught up, or has found that it cannot now.
    Follower(const Settings& settings, emulator::Store& store);
    Follower(const Follower&) = delete;
    Follower& operator=(const Follower&) = delete;
    ~Follower();

    bool is_in_step() const { return is_in_step_; }

private:
    void take(const v1::StatePiece& whole);
    void follow_once();
    void follow();

    std::filesystem::path home_;
    emulator::Store& store_;
    v1::Hsm::Stub primary_;
    std::string state_;
    std::string last_fault_;
    std::atomic<bool> is_in_step_{false};

    std::mutex mutex_;
    std::condition_variable stopped_;
    bool is_stopping_ = false;
    grpc::ClientContext* under_way_ = nullptr;
    std::thread thread_;
};

} // namespace clhsm::server
