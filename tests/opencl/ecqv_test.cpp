#include "host/operations/ecqv.h"

#include "tests/opencl/cases.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/integer.h"

namespace clhsm::test {
namespace {

Bytes multiple_of_generator(const Integer& k) { return p256_combination(k, 0, point_with_x(5)); }

// The point is k * G and the issuer's key d * G, so the result is (e * k + d) * G.
Example implicit_certificate(const Integer& k, const Integer& hash, const Integer& d, bool is_compressed = true) {
    const auto form = [&](const Bytes& point) { return is_compressed ? compress_point(point) : point; };
    const Bytes key = multiple_of_generator(hash * k + d);
    Example example{{join({form(multiple_of_generator(k)), hash.bytes()}), form(multiple_of_generator(d))}};
    if (key.size() == 1) example.status = Status::bad_point;
    if (key.size() != 1) example.output = key;
    return example;
}

} // namespace

TEST_CASE("An implicit certificate's key takes all 256 bits of its hash", "[kernels]") {
    auto random = seeded(6);
    const auto drawn = [&] { return Integer::from(random_bytes(random, 32)); };
    std::vector<Example> examples;
    examples.reserve(100);
    for (int i = 0; i < 70; i++) examples.push_back(implicit_certificate(drawn(), drawn(), drawn(), i % 3 != 0));
    for (const Integer& hash : {Integer(0), Integer(1), Integer(2), Integer(5), two_to(255), two_to(256) - 1})
        examples.push_back(implicit_certificate(drawn(), hash, drawn()));
    for (const int offset : {-2, -1, 0, 1, 2})
        examples.push_back(implicit_certificate(drawn(), p256_order() + offset, drawn()));
    // The sum is a doubling, and then infinity, which must spoil no neighbour's division.
    for (const int d : {21, -21, 22}) examples.push_back(implicit_certificate(7, 3, d));

    const Example good = examples.front();
    const auto add = [&](std::size_t column, const Bytes& value, Status status) {
        examples.push_back({good.inputs, status});
        examples.back().inputs[column] = value;
        examples.push_back(good);
    };
    for (const Bytes& point : {point_with_x(1), point_with_x(5, 6), join({point_with_x(5, 4), Bytes(32, 1)})}) {
        add(0, join({point, Bytes(32, 9)}), Status::bad_point);
        add(1, point, Status::bad_point);
    }
    for (const Bytes& item : {Bytes(), point_with_x(5), join({point_with_x(5), Bytes(33)})})
        add(0, item, Status::bad_length);
    check_everywhere(host::EcqvReconstruct(), examples);
}

} // namespace clhsm::test
