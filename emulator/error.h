#pragma once

#include "clhsm/batch.h"

#include <stdexcept>
#include <string>

namespace clhsm::emulator {

// A refusal, with the code that the caller gets and the reason that a person needs. The reason holds no secret.
class Error : public std::runtime_error {
public:
    Error(CK_RV code, const std::string& reason) : std::runtime_error(reason), code_(code) {}
    CK_RV code() const { return code_; }

private:
    CK_RV code_;
};

inline void require(bool condition, CK_RV code, const char* reason) {
    if (!condition) throw Error(code, reason);
}

} // namespace clhsm::emulator
