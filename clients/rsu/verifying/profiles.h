// Each service's rules on age, repeats and form: the part of its security profile (IEEE 1609.2 annex C) that a
// receiver needs.
#pragma once

#include "clhsm/rsu.h"
#include "clients/rsu/trust/signer.h"

#include <map>

namespace clhsm::rsu {

using Profile = clhsm_rsu_profile;

class Profiles {
public:
    // A `max_age` other than zero replaces every service's limits, both on age and on being ahead of the clock.
    explicit Profiles(std::uint64_t max_age);

    const Profile& of(std::uint32_t psid) const;
    // Throws std::invalid_argument.
    void set(std::uint32_t psid, const Profile& profile);

private:
    std::map<std::uint32_t, Profile> by_psid_;
};

// Null if it has the form that TS 103 097 gives it. Its generation time is left to the rule on undated messages.
const char* why_misformed(const SignedMessage& message, const Signer& signer, std::uint64_t form);

} // namespace clhsm::rsu
