// Where this thread's call comes from: the program that loaded the module, or a client of clhsmd.
#pragma once

#include "support/bytes.h"

#include <optional>

namespace clhsm::emulator {

// While one lives, this thread works for a client, whose numbers must never be taken for addresses.
class RemoteOrigin {
public:
    // Each pointer in a mechanism is then 1 more than an offset into `parameter_memory`.
    RemoteOrigin(bool is_luna_client, ByteView parameter_memory);
    RemoteOrigin(const RemoteOrigin&) = delete;
    RemoteOrigin& operator=(const RemoteOrigin&) = delete;
    ~RemoteOrigin();

    bool is_luna_client() const { return is_luna_client_; }
    ByteView parameter_memory() const { return parameter_memory_; }

private:
    bool is_luna_client_;
    ByteView parameter_memory_;
    const RemoteOrigin* outer_;
};

// Whether the program loaded the module under a Luna's name, or from the compatibility folder. Where a Luna departs
// from the standard and its programs count on that, the module then does so too.
bool is_loaded_as_luna();

constexpr std::size_t max_parameter_size = 65536;
// Of Luna's other numbers for mechanisms, the one whose parameters hold pointers.
constexpr unsigned long lunas_older_gcm = 0x8000011C;

// The bytes that a pointer in a mechanism leads to. Nothing if they lie outside what a client sent.
std::optional<ByteView> follow_parameter(const void* start, std::size_t size);

} // namespace clhsm::emulator
