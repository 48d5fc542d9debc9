// Signals as events, for a command that waits for input.
#pragma once

#include <csignal>
#include <initializer_list>

namespace clhsm::cli {

// Only one may live at a time. When it goes, the signals do again what they did before.
class SignalQueue {
public:
    SignalQueue(std::initializer_list<int> signals);
    SignalQueue(const SignalQueue&) = delete;
    SignalQueue& operator=(const SignalQueue&) = delete;
    ~SignalQueue();

    // Waits for one of them, which it returns, or for input on the descriptor, for which it returns 0.
    int wait_beside(int descriptor) const;

private:
    sigset_t before_{};
    int descriptor_ = -1;
};

} // namespace clhsm::cli
