#pragma once

#include <stdexcept>

namespace clhsm::host {

// A device is absent, unfit or has failed. A bad item is never an error: it gets a Status.
class DeviceError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Results that the device has delivered already may be wrong too.
class WrongAnswer : public DeviceError {
public:
    using DeviceError::DeviceError;
};

// There is no room for more work just now. Nothing was started.
class Overloaded : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Key material that is no key of its kind.
class InvalidKey : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace clhsm::host
