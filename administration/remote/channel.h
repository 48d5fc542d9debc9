// The way to one clhsmd, which the module's plug-in provides.
#pragma once

#include "emulator/settings/client_settings.h"

namespace clhsm::admin {

// The plug-in has its own allocator for secrets and its own exceptions, so only plain values pass through this.
class Channel {
public:
    struct Answer {
        unsigned long code = 0; // a CK_RV
        std::string contents;   // or the reason
    };

    virtual ~Channel() = default;

    // It goes to the primary if that serves, and otherwise to another member. Later calls go to the same.
    virtual Answer call(std::string_view request) noexcept = 0;
    // Empty before the first call.
    virtual std::string address() const = 0;
};

// The longest request, which is a backup and a little more.
constexpr std::size_t longest_request = (std::size_t{1} << 30) + (std::size_t{1} << 20);

extern "C" [[gnu::visibility("default")]] Channel* clhsm_new_channel(const emulator::ClientSettings& settings);

} // namespace clhsm::admin
