#pragma once

#include "host/operation.h"
#include "support/striped.h"

#include <map>
#include <string>

namespace clhsm::host {

inline std::string describe_configuration(FieldForm form, std::size_t lanes) {
    return "field=" + std::string(name_of(form)) + ",lanes=" + std::to_string(lanes);
}

// Something that runs batches. Any number of threads may call it at once.
class Backend {
public:
    Backend() = default;
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;
    virtual ~Backend() = default;

    // openssl, native, cpu or gpu.
    virtual std::string_view kind() const = 0;
    virtual std::string name() const = 0;
    // The field form and lanes in use, or nothing. This may have to measure the device.
    virtual std::string configuration() { return {}; }

    // Why this back end cannot be trusted with the pipeline, or nothing if it gave the known answers.
    // Only the first call runs the test.
    const std::string& self_test(const Pipeline& pipeline);

    // Throws DeviceError if the back end fails its self-test, or fails on the way.
    void run(const Batch& batch);

protected:
    virtual void execute(const Batch& batch) = 0;
    // Enough to fill several groups of lanes and leave one partly filled.
    virtual std::size_t self_test_items() const { return 67; }

private:
    std::string find_fault(const Pipeline& pipeline);

    ReadMostlyMutex mutex_;
    std::map<const Pipeline*, std::string> faults_;
};

} // namespace clhsm::host
