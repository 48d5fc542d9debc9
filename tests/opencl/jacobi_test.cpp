#include "reference/curves.h"
#include "tests/kernels.h"
#include "tests/opencl/cases.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/integer.h"

namespace clhsm::test {
namespace {

// Small primes end in the first stretch, and those beside a power of two have runs of equal digits.
std::vector<Integer> primes() {
    return {p256_prime(), p256_order(), two_to(255) - 19, two_to(256) - 189, two_to(127) - 1, two_to(61) - 1, 65537, 3};
}

// Long runs of zeros or ones, in the number or in its distance from the prime, make the largest shifts and borrows.
std::vector<Integer> numbers_for(const Integer& prime, reference::Random& random) {
    std::vector<Integer> numbers;
    for (int small = 0; small < 20; small++) numbers.insert(numbers.end(), {small, prime - small});
    for (int bits = 1; bits < 256; bits++) {
        const Integer any = Integer::from(reference::random_bytes(random, 32));
        numbers.insert(numbers.end(),
                       {two_to(bits), two_to(bits) - 1, two_to(bits) + 1, prime - two_to(bits), any, any >> bits,
                        any >> bits << bits, prime - (any >> (256 - bits) << 30 * (bits % 8))});
    }
    return numbers;
}

} // namespace

TEST_CASE("The Jacobi symbol tells squares as OpenSSL's does", "[kernels]") {
    auto random = seeded(1);
    std::vector<host::Example> examples;
    for (const Integer& prime : primes()) {
        for (const Integer& number : numbers_for(prime, random)) {
            const Integer reduced = number % prime;
            const bool is_square = BN_kronecker(reduced.get(), prime.get(), Integer::context()) == 1;
            examples.push_back(
                {{reduced.bytes(), prime.bytes()}, is_square ? host::Status::ok : host::Status::bad_point});
        }
    }
    check_test_kernel(host::kernels::nonzero_square, examples);
    // Lanes that have finished go on stepping beside those that have not.
    std::shuffle(examples.begin(), examples.end(), random);
    check_test_kernel(host::kernels::nonzero_square, examples);
}

} // namespace clhsm::test
