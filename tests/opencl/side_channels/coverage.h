#pragma once

#include "host/operations/catalogue.h"

#include <iostream>
#include <set>

namespace clhsm::test {

// The kernels that a check for side channels has dealt with, so that a new one cannot be passed over.
class Coverage {
public:
    void add(const host::Kernel& kernel) { covered_.insert(&kernel); }
    void add(const host::Pipeline& pipeline) {
        for (const host::Stage& stage : pipeline.stages) add(*stage.kernel);
    }

    // Names each kernel that has not been added, and whose source defines none of the excuses.
    bool is_complete(std::initializer_list<const char*> excuses, std::ostream& log = std::cout) const {
        bool has_all = true;
        for (const host::Kernel* kernel : host::all_kernels()) {
            const auto is_declared = [&](const char* excuse) { return kernel->declared(excuse).has_value(); };
            if (covered_.contains(kernel) || std::ranges::any_of(excuses, is_declared)) continue;
            log << kernel->name << " is unaccounted for: list its pipeline in host/operations/catalogue.cpp, or define "
                << *excuses.begin() << " in it\n";
            has_all = false;
        }
        return has_all;
    }

private:
    std::set<const host::Kernel*> covered_;
};

} // namespace clhsm::test
