#pragma once

#include "clients/rsu/verifying/verifier.h"

#include <thread>

namespace clhsm::rsu {

// Gathers messages for a short while, because a core verifies several side by side in little more time than one.
class Stream {
public:
    Stream(Verifier& verifier, std::chrono::microseconds max_wait, clhsm_rsu_callback* callback, void* context);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    // False if the queue is full.
    bool push(const clhsm_rsu_message& message, void* tag);

private:
    struct Queue {
        Bytes bytes;
        std::vector<clhsm_rsu_message> messages; // they get their addresses once the bytes have stopped moving
        std::vector<void*> tags;
        std::vector<clhsm_rsu_result> results;
        std::chrono::steady_clock::time_point deadline;
    };

    void serve();
    void answer(Queue& queue);

    Verifier& verifier_;
    std::chrono::microseconds max_wait_;
    clhsm_rsu_callback* callback_;
    void* context_;

    std::mutex mutex_;
    std::condition_variable changed_;
    Queue waiting_;
    bool is_ending_ = false;
    std::thread thread_;
};

} // namespace clhsm::rsu
