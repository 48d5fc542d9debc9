// Ownership of C libraries' handles, and of clean-up that must run on every path.
#pragma once

#include <memory>
#include <utility>

namespace clhsm {

template <auto release>
struct Releaser {
    template <class T>
    void operator()(T* handle) const {
        static_cast<void>(release(handle));
    }
};

template <class T, auto release>
using Handle = std::unique_ptr<T, Releaser<release>>;

template <class Action>
class ScopeExit {
public:
    explicit ScopeExit(Action action) : action_(std::move(action)) {}
    ScopeExit(const ScopeExit&) = delete;
    ScopeExit& operator=(const ScopeExit&) = delete;
    ~ScopeExit() { action_(); }

private:
    Action action_;
};

// A value that is built on first use and never destroyed. A module can be called while its host exits, so it must
// not have static destructors.
template <class T>
class Immortal {
public:
    template <class... Arguments>
    explicit Immortal(Arguments&&... arguments) : value_(new T(std::forward<Arguments>(arguments)...)) {}
    T& operator*() const { return *value_; }
    T* operator->() const { return value_; }

private:
    T* value_;
};

} // namespace clhsm
