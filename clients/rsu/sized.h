// The structures of clhsm/rsu.h that a later release may lengthen, as a program that was built for another release
// has them. All here throws std::invalid_argument.
#pragma once

#include "clhsm/rsu.h"
#include "clients/token/c_interface.h"

namespace clhsm::rsu {

template <class Structure>
constexpr std::size_t size_through(std::size_t last_offset, std::size_t last_size) {
    return (last_offset + last_size + alignof(Structure) - 1) / alignof(Structure) * alignof(Structure);
}

// Of each as it was first released, by its last field then. New fields must start beyond this.
template <class Structure>
constexpr std::size_t first_size = SIZE_MAX;
// NOLINTBEGIN(bugprone-macro-parentheses): these are names
#define CLHSM_FIRST_SIZE(Structure, last) \
    template <> \
    inline constexpr std::size_t first_size<Structure> = \
        size_through<Structure>(offsetof(Structure, last), sizeof(Structure::last))
// NOLINTEND(bugprone-macro-parentheses)
CLHSM_FIRST_SIZE(clhsm_rsu_options, signature_only);
CLHSM_FIRST_SIZE(clhsm_rsu_place, subregion);
CLHSM_FIRST_SIZE(clhsm_rsu_response, index);
CLHSM_FIRST_SIZE(clhsm_rsu_profile, allows_repeats);
CLHSM_FIRST_SIZE(clhsm_rsu_result, ssp);
CLHSM_FIRST_SIZE(clhsm_rsu_signing, elevation);

template <class Structure>
std::size_t checked_size(std::size_t size) {
    constexpr std::size_t longer_than_any = 4096;
    if (size < first_size<Structure> || size > longer_than_any)
        throw std::invalid_argument("a structure's size field is wrong");
    return size;
}

// The fields that the caller's lacks are those of `whole`. Those that this release lacks must be zero, since what they
// ask for would not be done.
template <class Structure>
Structure sized(const Structure* structure, Structure whole = {}) {
    const ByteView bytes = client::given_bytes(structure, checked_size<Structure>(client::given(structure).size));
    const std::size_t known = std::min(bytes.size(), sizeof whole);
    if (std::ranges::any_of(bytes.subspan(known), std::identity()))
        throw std::invalid_argument("a structure sets a field that only a later release of this library has");
    std::memcpy(&whole, bytes.data(), known);
    whole.size = sizeof whole;
    return whole;
}

// Fills the caller's `size` bytes. Fields that this release lacks become zero.
template <class Structure>
void give_sized(const Structure& own, void* target, std::size_t size) {
    std::memset(target, 0, size);
    std::memcpy(target, &own, std::min(size, sizeof own));
}

} // namespace clhsm::rsu
