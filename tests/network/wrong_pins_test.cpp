#include "network/trust/wrong_pins.h"

#include "tests/support/catch.h"

#include <random>

namespace clhsm::test {

TEST_CASE("Members' counts of wrong PINs come to agree, in whatever order they are traded", "[network]") {
    using network::WrongPins;
    const std::array<WrongPins::Key, 2> keys{{{"one", "serial", 1}, {"other", "serial", 1}}};
    for (unsigned seed = 0; seed < 200; seed++) {
        std::mt19937 random(seed);
        std::array<WrongPins, 3> members;
        for (int step = 0; step < 40; step++) {
            WrongPins& member = members.at(random() % 3);
            const WrongPins::Key& key = keys.at(random() % 2);
            switch (random() % 5) {
            case 0: member.clear([&](const WrongPins::Key& one) { return one == key; }); break;
            case 1: member.merge(WrongPins::parse(members.at(random() % 3).text())); break;
            default: member.add(key); member.lock_if_at(key, 4);
            }
        }
        WrongPins forwards;
        WrongPins backwards;
        for (std::size_t place = 0; place < 6; place++) {
            forwards.merge(members.at(place % 3));
            backwards.merge(members.at(2 - place / 2));
        }
        REQUIRE(forwards == backwards);

        // A copy from before an unlocking does not lock the client out again.
        forwards.clear([](const WrongPins::Key& /*key*/) { return true; });
        forwards.add(keys[0]);
        forwards.merge(backwards);
        REQUIRE((forwards.count(keys[0], 4) == 1 && forwards.count(keys[1], 4) == 0 &&
                 forwards.locked_certificates().empty()));
    }
}

} // namespace clhsm::test
