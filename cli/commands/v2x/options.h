// The verbs of `clhsm v2x`, and their options.
#pragma once

#include "cli/access/options.h"
#include "cli/commands/v2x/service_profile.h"
#include "clients/traffic/traffic.h"

#include <string>

namespace CLI {
class App;
}

namespace clhsm::cli {

// Each `add_to` declares what only that verb takes. A time of zero is now.

// How the RSU library is set up.
struct UnitOptions : TokenOptions {
    std::vector<std::pair<clhsm_rsu_role, std::string>> sources;
    std::optional<rsu::Position> position;
    std::size_t max_distance = 0;
    std::array<std::uint16_t, 3> region_code{};
    std::uint64_t grace_us = 0;
    bool is_signature_only = false;
    std::size_t max_age_seconds = 0; // these two are the library's if zero
    std::size_t max_signers = 0;
    std::vector<ProfileChange> profiles;
};

struct VerifyOptions : UnitOptions {
    void add_to(CLI::App& verb);

    std::string file;
    std::int64_t time = 0;
    bool is_at_capture_time = false;
    std::string udp_address;
    std::string interface;
    std::size_t count = SIZE_MAX;
    bool says_why = false;
    bool sums_up = false;
    bool json = false;
};
ExitStatus v2x_verify(const VerifyOptions& options);

struct SignOptions : UnitOptions {
    void add_to(CLI::App& verb);

    std::string file;
    std::string label;
    std::string certificate;
    std::uint32_t psid = 0;
    std::size_t certificate_every = 1;
    std::int64_t time = 0;
};
ExitStatus v2x_sign(const SignOptions& options);

struct InstallOptions : UnitOptions {
    void add_to(CLI::App& verb);

    std::vector<std::string> files;
    std::string label;
    std::string key;
    std::string expansion_key;
    std::string encryption_key;
    std::string encryption_expansion_key;
};
ExitStatus v2x_install(const InstallOptions& options);

struct ShowOptions {
    std::string file;
    bool json = false;
};
ExitStatus v2x_show(const ShowOptions& options);

struct GenerateOptions : LoginOptions {
    void add_to(CLI::App& verb);

    std::string folder;
    std::string label;
    std::size_t seconds = 10;
    std::size_t crl_entries = 0;
    traffic::Road traffic;
    std::int64_t time = 0;
};
ExitStatus v2x_generate(const GenerateOptions& options);

} // namespace clhsm::cli
