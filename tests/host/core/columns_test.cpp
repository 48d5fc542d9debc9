#include "tests/kernels.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"

namespace clhsm::test {

TEST_CASE("Every column reaches the kernels, however many an operation has", "[kernels]") {
    for (const std::size_t count : {std::size_t{5}, host::max_columns}) {
        std::vector<host::Example> examples{{std::vector(count, Bytes(60000, 7))}};
        for (std::size_t column = 0; column < count; column++) {
            examples.push_back({std::vector(count, Bytes(4 + column, 1)), host::Status::bad_mac});
            examples.back().inputs[column][3] = 2;
        }
        check_test_kernel(host::kernels::equal_columns, examples, 50);
    }
}

} // namespace clhsm::test
