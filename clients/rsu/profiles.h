// Each service's rules on age and repeats: the part of its security profile (IEEE 1609.2 annex C) that a receiver
// needs.
#pragma once

#include "clhsm/rsu.h"

#include <cstdint>
#include <map>

namespace clhsm::rsu {

using Profile = clhsm_rsu_profile;

class Profiles {
public:
    // A `max_age` other than zero replaces every service's limits, both on age and on being ahead of the clock.
    explicit Profiles(std::uint64_t max_age);

    const Profile& of(std::uint32_t psid) const;
    void set(std::uint32_t psid, const Profile& profile) { by_psid_[psid] = profile; }

private:
    std::map<std::uint32_t, Profile> by_psid_;
};

} // namespace clhsm::rsu
