// `clhsm pdcp` and its options.
#pragma once

#include "cli/access/options.h"
#include "host/packets/operation.h"

namespace CLI {
class App;
}

namespace clhsm::cli {

struct PacketOptions {
    void add_to(CLI::App& verb);
    // Throws if the options do not go together.
    void check() const;

    host::PacketUse use() const;
    host::Algorithm first_algorithm() const;

    std::string file;
    host::Algorithm algorithm{};
    std::string key_file;
    std::optional<host::Algorithm> integrity;
    std::string integrity_key_file;
    host::PacketParameters parameters;
    bool decrypts = false;
    bool increments = false;
    bool repeats_count = false;
    CLI::App* given = nullptr;
};
ExitStatus pdcp(const PacketOptions& packets);

} // namespace clhsm::cli
