#include "host/error.h"
#include "tests/support/catch.h"
#include "tests/support/packets.h"

namespace clhsm::test {

using host::KeyRing;

TEST_CASE("A forgotten key stays whole for the holds from before, and no longer", "[host]") {
    KeyRing ring(Algorithm::nea1);
    const auto owner = std::make_shared<int>();
    std::vector<std::uint32_t> wiped_slots;
    ring.watch(owner, [&](const std::vector<KeyRing::Place>& gone) {
        for (const KeyRing::Place& place : gone) wiped_slots.push_back(place.slot);
    });
    ring.add(7, Bytes(16, 7));
    ring.add(7 + 65536, Bytes(16, 8));
    const host::PacketKey* key = nullptr;
    const host::PacketKey* other = nullptr;
    std::optional<KeyRing::Hold> before(std::in_place, ring);
    REQUIRE(ring.find(7, key) == host::Status::ok);
    ring.forget(7);
    const KeyRing::Hold after(ring);
    CHECK(ring.find(7, other) == host::Status::unknown_key);
    CHECK((wiped_slots.empty() && key->schedule[15] == 7));
    before.reset();
    CHECK(wiped_slots == std::vector<std::uint32_t>{0});
    CHECK((ring.find(7 + 65536, other) == host::Status::ok && other->schedule[15] == 8));
    CHECK_THROWS_AS(ring.add(1, Bytes(32)), host::InvalidKey);
}

TEST_CASE("A ring asks its source once for each key, and again if the key went meanwhile", "[host]") {
    std::size_t questions = 0;
    KeyRing ring(Algorithm::nea2, [&](std::uint64_t id, Secret& value) {
        value.assign(id == 2 ? 24 : 16, static_cast<std::uint8_t>(++questions));
        if (id == 3 && questions == 3) ring.forget(3);
        return host::Status::ok;
    });
    const KeyRing::Hold hold(ring);
    const host::PacketKey* key = nullptr;
    CHECK((ring.find(1, key) == host::Status::ok && ring.find(1, key) == host::Status::ok && questions == 1));
    CHECK(ring.find(2, key) == host::Status::bad_key_size);
    CHECK((ring.find(3, key) == host::Status::ok && key->schedule[0] == 4));
}

} // namespace clhsm::test
