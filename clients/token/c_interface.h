// What the client libraries' C functions share. No exception passes them.
#pragma once

#include "clients/token/link.h"

namespace clhsm::client {

// All of the libraries give these values to these faults.
enum class Failure { unavailable = 100, pin_refused = 101, bad_call = 102, no_memory = 103 };

template <class T>
T& given(T* pointer) {
    if (pointer == nullptr) throw std::invalid_argument("a pointer is NULL");
    return *pointer;
}

template <class T>
std::span<T> given_array(T* start, std::size_t count) {
    return count == 0 ? std::span<T>() : std::span(&given(start), count);
}

inline ByteView given_bytes(const void* start, std::size_t size) {
    return given_array(static_cast<const std::uint8_t*>(start), size);
}

inline std::optional<Secret> given_pin(const char* pin, std::size_t size) {
    return pin != nullptr ? std::optional(to_secret(given_bytes(pin, size))) : std::nullopt;
}

// Cut to fit, and never within a UTF-8 character.
inline void write_text(std::string_view message, char* text, std::size_t room) {
    if (text == nullptr || room == 0) return;
    std::size_t size = std::min(message.size(), room - 1);
    while (size > 0 && size < message.size() && (message[size] & 0xc0) == 0x80) size--;
    *std::copy_n(message.begin(), size, text) = '\0';
}

// Returns the status that `work` does, or else fail(status, reason).
template <class Work, class Fail>
auto guarded(const Work& work, const Fail& fail) noexcept {
    using Status = decltype(work());
    try {
        return work();
    } catch (const PinRefused& error) {
        return fail(static_cast<Status>(Failure::pin_refused), error.what());
    } catch (const std::invalid_argument& error) {
        return fail(static_cast<Status>(Failure::bad_call), error.what());
    } catch (const std::bad_alloc&) {
        return fail(static_cast<Status>(Failure::no_memory), "there is not enough memory");
    } catch (const std::exception& error) {
        return fail(static_cast<Status>(Failure::unavailable), error.what());
    }
}

template <class Work>
auto guarded(char* text, std::size_t room, const Work& work) noexcept {
    write_text("", text, room);
    return guarded(work, [&](auto status, const char* reason) {
        write_text(reason, text, room);
        return status;
    });
}

} // namespace clhsm::client
