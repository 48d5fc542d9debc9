#include "host/operations/stored_point.h"

#include "opencl/base/contract.h"

namespace clhsm::host {

std::array<std::uint8_t, 2 * scalar_size> stored_form(const EC_POINT* point, BN_CTX* numbers) {
    const EC_GROUP* group = group_of(Curve::p256);
    BN_CTX_start(numbers);
    const ScopeExit give_back([&] { BN_CTX_end(numbers); });
    const std::array coordinates{BN_CTX_get(numbers), require(BN_CTX_get(numbers), "allocate a number")};
    require(EC_POINT_get_affine_coordinates(group, point, coordinates[0], coordinates[1], numbers), "read a point");
    std::array<std::uint8_t, 2 * scalar_size> stored{};
    std::uint8_t* next = stored.data();
    for (BIGNUM* coordinate : coordinates) {
        require(BN_lshift(coordinate, coordinate, CLHSM_STORED_SCALE_BITS), "scale a coordinate");
        require(BN_nnmod(coordinate, coordinate, EC_GROUP_get0_field(group), numbers), "reduce a coordinate");
        require(BN_bn2binpad(coordinate, next, scalar_size), "write a coordinate");
        next += scalar_size;
    }
    return stored;
}

} // namespace clhsm::host
