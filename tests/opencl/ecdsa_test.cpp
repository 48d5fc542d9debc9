#include "host/operations/key_table.h"
#include "tests/opencl/cases.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/integer.h"

namespace clhsm::test {
namespace {

using host::EcdsaVerify;
using host::SignedData;

Bytes times_generator(const Integer& k) { return p256_combination(k, 0, point_with_x(5)); }
Integer x_of(ByteView point) { return Integer::from(point.subspan(1, 32)); }

Example item(ByteView key, const Integer& e, const Integer& r, const Integer& s, Status status) {
    return {{to_bytes(key), e.bytes(), join({r.bytes(), s.bytes()})}, status};
}

// The item for which a verifier computes u1 * G + u2 * key and compares it with r.
Example with_scalars(ByteView key, const Integer& u1, const Integer& u2, const Integer& r, Status status) {
    const Integer n = p256_order();
    const Integer s = r * (u2 % n).inverse(n) % n;
    return item(key, u1 * s % n, r, s, status);
}

// A valid one, and the same with r off by one.
void add_pair(std::vector<Example>& examples, ByteView key, const Integer& u1, const Integer& u2) {
    const Integer r = x_of(p256_combination(u1, u2, key)) % p256_order();
    examples.push_back(with_scalars(key, u1, u2, r, Status::ok));
    examples.push_back(with_scalars(key, u1, u2, r + 1, Status::bad_signature));
}

// An item whose sum is this very point.
Example with_sum(ByteView sum, const Integer& r, Status status) {
    const Integer inverse = Integer(77).inverse(p256_order());
    return with_scalars(p256_combination(-12345 * inverse, inverse, sum), 12345, 77, r, status);
}

// Both ways: by the ladder, and by a table of the key.
void check(std::vector<Example> examples) {
    check_everywhere(EcdsaVerify(SignedData::digest), examples);
    std::erase_if(examples, [](const Example& example) { return example.status == Status::bad_point; });
    for (Example& example : examples) example.inputs[0] = host::make_key_table(example.inputs[0]);
    check_everywhere(host::TabledVerify(), examples);
}

} // namespace

TEST_CASE("Signatures under distinct keys verify, on digests of any length", "[kernels]") {
    auto random = seeded(1);
    std::vector<std::size_t> sizes = sizes_up_to(67, {1000, 65536});
    sizes.resize(200, 32);
    check(random_signatures(SignedData::digest, sizes, random));
}

TEST_CASE("Signatures verify on messages of any length", "[kernels]") {
    auto random = seeded(2);
    std::vector<std::size_t> sizes = sizes_up_to(140, {1000, 65535, 65536, 65536, 65536});
    std::shuffle(sizes.begin(), sizes.end(), random);
    std::vector<Example> examples = random_signatures(SignedData::sha256_message, sizes, random);
    examples.push_back({{examples[0].inputs[0], Bytes(65537), Bytes(64, 1)}, Status::bad_length});
    check_everywhere(EcdsaVerify(SignedData::sha256_message), examples);
}

TEST_CASE("An r or s out of range is refused, even where it is right modulo n", "[kernels]") {
    const Integer n = p256_order();
    // r = 5 and s = 7, so that both still fit with n added.
    const Integer u1 = 9 * Integer(7).inverse(n);
    const Integer inverse_u2 = 7 * Integer(5).inverse(n);
    const Bytes key = p256_combination(-1 * u1 * inverse_u2, inverse_u2, point_with_x(5));
    std::vector<Example> examples;
    for (const Integer& bad : {Integer(0), n, n + 5, n + 7, two_to(256) - 1}) {
        examples.push_back(item(key, 9, bad, 7, Status::bad_signature));
        examples.push_back(item(key, 9, 5, 7, Status::ok));
        examples.push_back(item(key, 9, 5, bad, Status::bad_signature));
        examples.push_back(item(key, 0, bad, bad, Status::bad_signature));
    }
    examples.push_back(item(key, 9, 5, n - 7, Status::ok));
    examples.push_back(item(key, n + 9, 5, 7, Status::ok));
    examples.push_back(with_sum(point_with_x(0), n, Status::bad_signature));
    check(examples);
}

TEST_CASE("A zero digest and scalars at the edges of the ladder and the table verify", "[kernels]") {
    const Integer n = p256_order();
    const Bytes key = times_generator(0x1234567);
    std::vector<Example> examples;
    for (const Integer& u2 : {Integer(1), Integer(2), Integer(3), n - 1, n - 2, n - 3, n >> 1, (n >> 1) + 1,
                              two_to(255), two_to(256) - n - 1, two_to(256) - n}) {
        add_pair(examples, key, 0, u2);
        add_pair(examples, compress_point(key), 99, u2);
    }
    // An odd u1 has its digits from bit 1 up, and an even one gives way to n - u1.
    for (const int digit : {0, 1, 255, 256, 511}) {
        Integer repeated;
        for (int window = 0; window < 28; window++) repeated = (repeated << 9) + digit;
        for (const Integer& u1 : {Integer(2 * digit + 1), 2 * repeated + 1}) {
            add_pair(examples, key, u1, 5);
            add_pair(examples, key, n - u1, 5);
        }
    }
    for (const Bytes& special : {times_generator(1), times_generator(-1), point_with_x(0), point_with_x(0, 3)})
        add_pair(examples, special, 6, 7);
    check(examples);
}

TEST_CASE("The top window's term and the last sum may be doublings", "[kernels]") {
    const Bytes key = times_generator(7);
    std::vector<Example> examples;
    // The lower windows of 30 * 2^252 - n add up to the top one's 15 * 2^252.
    for (int top = 1; top <= 16; top++) {
        const Integer twice = (Integer(top) << 253) % p256_order();
        for (const Integer& u1 : {twice, p256_order() - twice}) add_pair(examples, key, u1, 5);
    }
    for (const int u2 : {1, 2, 3, -1}) add_pair(examples, key, Integer(7) * u2, u2);
    check(examples);
}

TEST_CASE("A sum at infinity matches no r", "[kernels]") {
    std::vector<Example> examples;
    for (const Integer& r : {Integer(1), Integer(5), x_of(times_generator(21)), p256_prime() - p256_order()})
        examples.push_back(with_scalars(times_generator(7), -21, 3, r, Status::bad_signature));
    check(examples);
}

TEST_CASE("An x of n or more is reduced, and r + n never wraps", "[kernels]") {
    const Integer n = p256_order();
    const Integer p = p256_prime();
    Integer above = 1;
    while (p256_combination(0, 1, point_with_x(n + above)).empty()) above = above + 1;
    check({with_sum(point_with_x(n + above), above, Status::ok),
           with_sum(point_with_x(n + above), above + 1, Status::bad_signature),
           with_sum(point_with_x(p - 3), p - 3 - n, Status::ok), with_sum(point_with_x(5), 5, Status::ok),
           with_sum(point_with_x(0), p - n, Status::bad_signature),
           with_sum(point_with_x(5), p + 5 - n, Status::bad_signature),
           with_sum(point_with_x(5), two_to(256) + 5 - n, Status::bad_signature)});
}

TEST_CASE("A bad key or a signature of the wrong length fails alone, with its own status", "[kernels]") {
    std::vector<Example> examples;
    add_pair(examples, point_with_x(5), 6, 7);
    const Example good = examples.front();
    const auto add = [&](std::size_t column, const Bytes& value, Status status) {
        examples.push_back({good.inputs, status});
        examples.back().inputs[column] = value;
        examples.push_back(good);
    };
    for (const Bytes& key : {Bytes(), Bytes{0}, point_with_x(1), point_with_x(p256_prime() + 5), point_with_x(5, 4),
                             join({point_with_x(5), Bytes(32)}), join({point_with_x(5, 4), Bytes(32, 1)})})
        add(0, key, Status::bad_point);
    add(0, point_with_x(5, 3), Status::bad_signature);
    for (const std::size_t size : {0UL, 63UL, 65UL, 72UL}) add(2, Bytes(size, 1), Status::bad_signature_length);
    check(examples);
}

} // namespace clhsm::test
