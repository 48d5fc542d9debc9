// Running the project's programs, and others, as a user does.
#pragma once

#include "tests/support/token.h"

#include <sys/wait.h>

namespace clhsm::test {

struct Outcome {
    int status;
    std::string out;
    std::string err;
};

// Goes before a command, to load tests/host/pretend_gpu.c into it. A driver's leaks are not ours to report.
constexpr const char* with_layer =
    "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 LD_PRELOAD=\"$(dirname \"$MODULE\")/libpretend-gpu.so\" ";

// A shell in a scratch directory, with the built programs on its path, an empty home and both PINs set.
struct Shell : EmptyHome {
    std::filesystem::path programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    Setting path{"PATH", programs.string() + ":" + std::string(environment("PATH"))};
    Setting module{"MODULE", client::bundled_module()};
    Setting scratch{"SCRATCH", directory.path()};
    Setting pin{"CLHSM_PIN", std::string(user_pin)};
    Setting officer{"CLHSM_SO_PIN", std::string(so_pin)};

    void put(const std::string& name, std::string_view contents) const {
        write_file(directory.path() / name, contents);
    }

    Outcome run(const std::string& command, std::string_view input = "") const {
        put(".in", input);
        // NOLINTNEXTLINE(cert-env33-c): the commands are the tests' own
        const int status = std::system(("cd \"$SCRATCH\" && (" + command + ") <.in >.out 2>.err").c_str());
        return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(directory.path() / ".out"),
                read_file(directory.path() / ".err")};
    }

    // The output of a command that must succeed.
    std::string output_of(const std::string& command, std::string_view input = "") const {
        const Outcome outcome = run(command, input);
        INFO(command << "\n" << outcome.out << outcome.err);
        REQUIRE(outcome.status == 0);
        return outcome.out;
    }

    // A partition with the test keys of profiles A and B under ids 1 and 2.
    void provision() const {
        emulator::make_throwaway_partition(home, 0, "core", {{CKU_SO, so_pin}, {CKU_USER, user_pin}});
        output_of("clhsm key import --hn-id 1 --profile A -", host::suci_a_examples.private_key);
        output_of("clhsm key import --hn-id 2 --profile B -", host::suci_b_examples.private_key);
    }
};

} // namespace clhsm::test
