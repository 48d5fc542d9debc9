#include <cstdio>
#include <cstdlib>

// What the kernels of a checking build call when a bound does not hold (opencl/base/platform.h).
extern "C" void clhsm_bound_violated(const char* condition) {
    static_cast<void>(std::fprintf(stderr, "clhsm: a limb bound does not hold: %s\n", condition));
    std::abort();
}
