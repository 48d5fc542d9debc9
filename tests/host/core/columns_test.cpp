#include "host/core/example_batch.h"
#include "tests/kernels.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"

namespace clhsm::test {
namespace {

class EqualColumns final : public host::Operation {
public:
    explicit EqualColumns(std::size_t count) {
        pipeline_.columns = std::span(host::public_columns<host::max_columns>).first(count);
    }

    host::Admission admit(const host::Inputs& /*inputs*/) const override { return {}; }
    std::shared_ptr<host::Worker> worker() const override { return nullptr; }
    const host::Pipeline* pipeline() const override { return &pipeline_; }

private:
    host::Stage stage_{&host::kernels::equal_columns};
    host::Pipeline pipeline_{"equal-columns", {&stage_, 1}};
};

} // namespace

TEST_CASE("Every column reaches the kernels, however many an operation has", "[kernels]") {
    for (const std::size_t count : {std::size_t{5}, host::max_columns}) {
        std::vector<host::Example> examples{{std::vector(count, Bytes(60000, 7))}};
        for (std::size_t column = 0; column < count; column++) {
            examples.push_back({std::vector(count, Bytes(4 + column, 1)), host::Status::bad_mac});
            examples.back().inputs[column][3] = 2;
        }
        const EqualColumns operation(count);
        for (const TestBackend& target : all_backends()) {
            if (target.backend->kind() == "openssl") continue;
            INFO(target.label);
            const host::ExampleBatch batch(operation, examples, 50);
            target.backend->run_untested(batch.batch());
            CHECK(batch.first_fault() == std::string());
        }
    }
}

} // namespace clhsm::test
