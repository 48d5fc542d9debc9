// ML-KEM, ML-DSA and SLH-DSA directly in OpenSSL, which has them from version 3.5 on.
#pragma once

#include "support/bytes.h"

namespace clhsm::reference {

// Whether the OpenSSL that was loaded has them.
bool has_lattices();

// One key, on one thread.
class Lattice {
public:
    // `name` is the parameter set's, and `part` OpenSSL's name for the value. Throws std::runtime_error if it lacks
    // them.
    Lattice(const char* name, ByteView value, const char* part = "seed");
    ~Lattice();

    Bytes decapsulate(ByteView ciphertext);
    Bytes sign(ByteView message);
    bool verify(ByteView message, ByteView signature);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace clhsm::reference
