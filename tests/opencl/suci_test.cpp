#include "tests/opencl/cases.h"
#include "tests/support/backends.h"
#include "tests/support/integer.h"
#include "tests/support/token.h"

namespace clhsm::test {
namespace {

Bytes little_endian(const Integer& number) {
    Bytes bytes = number.bytes();
    std::reverse(bytes.begin(), bytes.end());
    return bytes;
}

// Each point, with a valid MAC where OpenSSL takes the point, between two good items that must not be disturbed.
void check_points(Scheme profile, const std::vector<Bytes>& points, Status expected) {
    reference::Suci network(profile, test_key(profile));
    const Bytes plaintext = hex(host::suci_example_plaintexts[0]);
    const Example good{{hex(examples_of(profile).scheme_outputs[0])}, Status::ok, plaintext};
    std::vector<Example> examples{good};
    for (const Bytes& point : points) {
        if (expected == Status::ok) {
            examples.push_back({{network.conceal_for_point(point, plaintext).value()}, expected, plaintext});
        } else {
            examples.push_back({{join({point, Bytes(13)})}, expected});
        }
        examples.push_back(good);
    }
    check_everywhere(suci_operation(profile, test_key(profile)), examples);
}

void check_keys(Scheme profile, const std::vector<Bytes>& keys) {
    auto random = seeded(2);
    for (const Bytes& key : keys) {
        INFO("test key " << to_hex(key));
        check_everywhere(suci_operation(profile, key), random_sucis(profile, key, sizes_up_to(3), random));
    }
}

} // namespace

TEST_CASE("The 3GPP examples decrypt", "[kernels]") {
    for (const Scheme profile : both_profiles) {
        std::vector<Example> examples;
        for (std::size_t i = 0; i < 2; i++)
            examples.push_back({{hex(examples_of(profile).scheme_outputs.at(i))},
                                Status::ok,
                                hex(host::suci_example_plaintexts.at(i))});
        check_everywhere(suci_operation(profile, test_key(profile)), examples);
    }
}

TEST_CASE("Plaintexts of all lengths mix in a batch, and a wrong MAC releases none", "[kernels]") {
    auto random = seeded(1);
    for (const Scheme profile : both_profiles) {
        const Bytes key = random_bytes(random, 32);
        std::vector<std::size_t> sizes = sizes_up_to(140, {255, 256, 257, 1023, 1024, 1025, 4095, 4096, 4096});
        std::shuffle(sizes.begin(), sizes.end(), random);
        check_everywhere(suci_operation(profile, key), random_sucis(profile, key, sizes, random));
    }
}

TEST_CASE("Long items that outgrow a chunk's memory spill into the next", "[kernels]") {
    auto random = seeded(3);
    const Bytes key = test_key(Scheme::profile_a);
    const auto examples = random_sucis(Scheme::profile_a, key, std::vector<std::size_t>{4096, 4000, 3}, random);
    for (const TestBackend& target : all_backends())
        check_on(target, suci_operation(Scheme::profile_a, key), examples, target.backend->kind() == "gpu" ? 2000 : 60);
}

TEST_CASE("A SUCI that is too short or too long fails alone", "[kernels]") {
    auto random = seeded(4);
    for (const Scheme profile : both_profiles) {
        reference::Suci network(profile, test_key(profile));
        const Bytes empty = network.conceal(random_bytes(random, 32), {});
        std::vector<Example> examples{{{network.conceal(random_bytes(random, 32), Bytes(4097))}, Status::bad_length}};
        for (std::size_t size = 0; size <= empty.size(); size++)
            examples.push_back(
                {{to_bytes(ByteView(empty).first(size))}, size < empty.size() ? Status::bad_length : Status::ok});
        check_everywhere(suci_operation(profile, test_key(profile)), examples);
    }
}

TEST_CASE("The counter wraps within its low 32 bits", "[kernels]") {
    // Found by search: under the test key, this ephemeral key's first counter block ends in ffffff58.
    const Bytes ephemeral = Integer(0xdc5b3f).bytes();
    const Bytes key = test_key(Scheme::profile_b);
    const Bytes plaintext(4096);
    const Bytes item = reference::Suci(Scheme::profile_b, key).conceal(ephemeral, plaintext);
    check_everywhere(suci_operation(Scheme::profile_b, key), std::array{Example{{item}, Status::ok, plaintext}});
}

TEST_CASE("Low-order points of Curve25519 fail without spoiling the shared inversion", "[kernels]") {
    const Integer p = two_to(255) - 19;
    std::vector<Bytes> points{hex("e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800"),
                              hex("5f9c95bca3508c24b1d0b1559c83ef5b04445cc4581c8e86d8224eddd09f1157")};
    for (const Integer& u : {Integer(0), Integer(1), p - 1, p, p + 1, two_to(255), two_to(255) + 1})
        points.push_back(little_endian(u));
    check_points(Scheme::profile_a, points, Status::bad_point);
}

TEST_CASE("X25519 takes points on the twist, above the prime, and with the top bit set", "[kernels]") {
    const Integer p = two_to(255) - 19;
    std::vector<Bytes> points;
    for (const Integer& u : {Integer(2), Integer(9), p - 2, p + 9, two_to(255) - 1, two_to(255) + 9, two_to(256) - 1,
                             two_to(254), two_to(51) - 1})
        points.push_back(little_endian(u));
    check_points(Scheme::profile_a, points, Status::ok);
}

TEST_CASE("Invalid P-256 points fail alone", "[kernels]") {
    const Bytes valid = p256_combination(0, 1, point_with_x(5));
    const auto changed = [&](std::size_t at, int flipped) {
        Bytes point = valid;
        point[at] = static_cast<std::uint8_t>(point[at] ^ flipped);
        return point;
    };
    const Integer p = p256_prime();
    check_points(
        Scheme::profile_b,
        {point_with_x(1), point_with_x(p - 1), point_with_x(p), point_with_x(p + 5), point_with_x(two_to(256) - 1, 3),
         point_with_x(5, 0), point_with_x(5, 5), changed(0, 4 ^ 6), changed(0, 4 ^ 7), changed(64, 1), changed(32, 1),
         join({point_with_x(p + 5, 4), ByteView(valid).last(32)}), join({Bytes{4}, Bytes(64)})},
        Status::bad_point);
}

TEST_CASE("Profile B takes just those compressed points that OpenSSL finds on the curve", "[kernels]") {
    auto random = seeded(5);
    std::vector<Bytes> on_curve;
    std::vector<Bytes> on_twist;
    for (int number = 0; number < 120; number++) {
        const Integer x = number < 40 ? Integer(number) : Integer::from(random_bytes(random, 32));
        const Bytes point = point_with_x(x, number % 2 == 0 ? 2 : 3);
        (p256_combination(0, 1, point).empty() ? on_twist : on_curve).push_back(point);
    }
    CHECK(std::min(on_curve.size(), on_twist.size()) > 40);
    check_points(Scheme::profile_b, on_curve, Status::ok);
    check_points(Scheme::profile_b, on_twist, Status::bad_point);
}

TEST_CASE("Profile B takes x = 0, a shared secret of 0, and uncompressed keys with the KDF on the compressed form",
          "[kernels]") {
    const Integer inverse_key = Integer::from(test_key(Scheme::profile_b)).inverse(p256_order());
    check_points(Scheme::profile_b,
                 {point_with_x(0), point_with_x(0, 3), point_with_x(5), point_with_x(p256_prime() - 3),
                  p256_combination(0, inverse_key, point_with_x(0)), p256_combination(0, 1, point_with_x(5)),
                  p256_combination(0, -1, point_with_x(5))},
                 Status::ok);
}

TEST_CASE("Private keys at the ladders' edges work", "[kernels]") {
    check_keys(Scheme::profile_a, {Bytes(32, 0), Bytes(32, 0xff), Bytes(32, 0x55)});
    const Integer n = p256_order();
    std::vector<Bytes> keys;
    for (const Integer& key : {Integer(1), Integer(2), Integer(3), n - 1, n - 2, n - 3, n >> 1, (n >> 1) + 1,
                               two_to(255) - 1, two_to(255), two_to(256) - n - 1, two_to(256) - n})
        keys.push_back(key.bytes());
    check_keys(Scheme::profile_b, keys);
}

} // namespace clhsm::test
