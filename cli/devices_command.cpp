#include "cli/commands.h"
#include "cli/listing.h"
#include "host/engine.h"
#include "host/error.h"
#include "host/operations/pipelines.h"

#include <unistd.h>

#include <iostream>

namespace clhsm::cli {
namespace {

std::string self_test(host::Backend& backend) {
    for (const host::Pipeline* pipeline : host::all_pipelines) {
        if (const std::string& fault = backend.self_test(*pipeline); !fault.empty())
            return "failed " + std::string(pipeline->name) + ": " + fault;
    }
    return "passed";
}

Cell configuration(host::Backend& backend) {
    try {
        return backend.configuration();
    } catch (const host::DeviceError&) {
        return {}; // the self-test gives the reason
    }
}

} // namespace

ExitStatus devices(const Options& options) {
    // CLHSM_DEVICE and CLHSM_TUNING are left out: this is the command for finding out what they can be.
    host::Engine engine({.cache = host::default_cache_directory()});
    std::vector<std::vector<Cell>> rows;
    for (host::Backend* backend : engine.backends()) {
        const bool is_on_terminal = isatty(STDERR_FILENO) == 1;
        if (is_on_terminal) std::cerr << "Testing " << backend->name() << "; the first time builds its kernels";
        rows.push_back(
            {rows.size(), std::string(backend->kind()), backend->name(), configuration(*backend), self_test(*backend)});
        if (is_on_terminal) std::cerr << "\r\x1b[K";
    }
    print_listing({"index", "backend", "name", "tuning", "self_test"}, rows, options.json);
    return all_good;
}

} // namespace clhsm::cli
