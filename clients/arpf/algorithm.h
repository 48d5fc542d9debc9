// A subscriber's algorithm and its settings, as text such as "tuak,res=4,iterations=2,op".
#pragma once

#include "clhsm/aka.h"

#include <string>

namespace clhsm::arpf {

struct Algorithm {
    // In any case. Throws Refusal.
    static Algorithm parse(std::string_view text);
    // In lower case, with no setting that has its usual value.
    std::string text() const;

    std::size_t operator_key_size() const { return family == CLHSM_AKA_MILENAGE ? 16 : 32; }

    CK_ULONG family = CLHSM_AKA_MILENAGE;
    std::size_t res_size = 8;
    std::size_t ck_size = 16;
    std::size_t ik_size = 16;
    std::size_t iterations = 1;
    bool has_op = false; // and not OPc
    bool has_f5_star_star = false;
};

} // namespace clhsm::arpf
