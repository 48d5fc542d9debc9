#pragma once

#include "tests/network/network.h"

#include <deque>
#include <regex>

namespace clhsm::test {

// A primary in `home`, and members in `b` and `c` that follow it, on TCP.
struct Group : Provisioned {
    Setting certificate{"CLHSM_CLIENT_CERT", directory.path() / "udm.pem"};
    Setting passphrase{"CLHSM_BACKUP_PASSPHRASE", "a long passphrase"};
    std::vector<std::string> metrics{loopback_address(), loopback_address(), loopback_address()};
    std::deque<Daemon> members;
    std::string servers;

    explicit Group(std::size_t size = 3, const std::string& options = "") {
        output_of("clhsm client issue udm");
        members.emplace_back(home, loopback_address(), options + " --metrics " + metrics[0]);
        // One starts from a clone, and one from nothing.
        output_of("clhsm partition clone --to b && mkdir c");
        for (const std::string name : {"b", "c"}) {
            if (members.size() == size) break;
            output_of("clhsm client issue --member " + name + " --out " + name + "/member.pem");
            members.emplace_back(
                directory.path() / name, loopback_address(),
                options + " --primary " + members[0].address + " --metrics " + metrics[members.size()]);
        }
        for (const Daemon& member : members) servers += member.address + ",";
        REQUIRE(comes_into_step());
    }

    // The table of `key list` loses its counts, which reach each member in their own time.
    static std::string steady(const std::string& command, const std::string& output) {
        if (command != "key list") return output;
        const std::regex counts(R"(( +\d+){4}( +\S+){2}| +)");
        return std::regex_replace(output, counts, " ");
    }
    // Its output and its errors, on that home's store.
    std::string on(const std::string& name, const std::string& command) const {
        const Outcome outcome = run("CLHSM_SERVER= CLHSM_HOME=" + name + " clhsm " + command);
        return steady(command, outcome.out) + outcome.err;
    }
    // The same, for a client that has just been started.
    std::string through(const std::string& addresses, const std::string& command,
                        const std::string& variables = "") const {
        const Outcome outcome =
            run("CLHSM_HOME=afar CLHSM_SERVER=" + addresses + " " + variables + " clhsm " + command);
        return steady(command, outcome.out) + outcome.err;
    }
    bool comes_to_show(const std::string& name, const std::string& command, const std::string& part) const {
        return eventually([&] { return on(name, command).find(part) != std::string::npos; });
    }
    // All serve, and each has heard from all others.
    bool comes_into_step() const {
        return eventually([&] {
            return std::all_of(metrics.begin(), metrics.begin() + std::ssize(members), [&](const std::string& one) {
                return metric(one, "clhsm_in_step") == 1 && metric(one, "clhsm_serving") == 1 &&
                       metric(one, "clhsm_member_reachable") == static_cast<double>(members.size() - 1);
            });
        });
    }
};

struct Pair : Group {
    Pair() : Group(2) {}
};

} // namespace clhsm::test
