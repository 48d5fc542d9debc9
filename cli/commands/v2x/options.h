// The options of `clhsm v2x`.
#pragma once

#include "cli/commands/v2x/service_profile.h"
#include "clients/traffic/traffic.h"

#include <string>

namespace CLI {
class App;
}

namespace clhsm::cli {

struct RoadOptions {
    // Each declares what one verb takes.
    void add_to_verify(CLI::App& verb);
    void add_to_sign(CLI::App& verb);
    void add_to_generate(CLI::App& verb);

    std::int64_t time = 0; // for now
    std::vector<std::string> anchors;
    std::vector<std::string> authorities;

    std::vector<std::string> revoked;
    bool is_at_capture_time = false;
    bool is_signature_only = false;
    bool says_why = false;
    std::size_t max_age_seconds = 0; // these two are the library's if zero
    std::size_t max_signers = 0;
    std::vector<ProfileChange> profiles;

    std::string certificate;
    std::uint32_t psid = 0;
    std::size_t certificate_every = 1;

    std::string folder;
    std::size_t seconds = 10;
    traffic::Road traffic;

private:
    void add_time(CLI::App& verb, const std::string& help, bool takes_capture);
    void add_trust(CLI::App& verb);
};

} // namespace clhsm::cli
