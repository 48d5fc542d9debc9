// Who did what, and the log's life after that: syslog, archives and pruning.
#include "tests/network/network.h"

#include <pwd.h>
#include <sys/un.h>
#include <nlohmann/json.hpp>

namespace clhsm::test {
namespace {

struct Audited : Provisioned {
    Setting auditor{"CLHSM_AUDITOR_PIN", std::string(auditor_pin)};
    std::string me = std::string("user:") + getpwuid(geteuid())->pw_name; // NOLINT(concurrency-mt-unsafe)

    nlohmann::json entries(const std::string& options = "") const {
        return nlohmann::json::parse(output_of("clhsm audit show --json " + options));
    }
    std::string last(const char* column) const { return entries().back().at(column); }
};

} // namespace

TEST_CASE_METHOD(Audited, "An entry names its user, and each change's old and new value", "[operator]") {
    output_of("clhsm key set --hn-id 1 --class private-key --new-label 'old one' --end-date 2031-02-03 --use decrypt");
    CHECK(last("who").starts_with(me));
    CHECK(last("role") == "officer");
    for (const char* change :
         {"CKA_LABEL='home-network key 1'->'old one'", "CKA_END_DATE=none->20310203", "CKA_DERIVE=true->false"})
        CHECK_HAS(last("detail"), change);
    // A private key's label needs a PIN.
    CHECK(output_of("CLHSM_PIN= CLHSM_SO_PIN= CLHSM_AUDITOR_PIN= clhsm audit show").find("old one") ==
          std::string::npos);

    output_of("clhsm partition policy --attempts 4");
    CHECK_HAS(last("detail"), "attempts=4");
    CHECK_HAS(last("detail"), "attempts=10");
    output_of("clhsm client issue udm --role user");
    CHECK(last("event") == "certificate-issued");
    CHECK_HAS(last("detail"), "udm");
    output_of("clhsm client revoke udm");
    CHECK(last("event") == "certificate-revoked");
    CHECK(last("who").starts_with(me));
    CHECK(entries("--since 2200-01-01").empty());
}

TEST_CASE_METHOD(Audited, "Entries go to syslog as they are written, and a change never waits for it", "[operator]") {
    const std::string place = directory.path() / "syslog";
    put("home/clhsm.toml", "[audit]\nsyslog = '" + place + "'\n");
    output_of("clhsm key suspend --hn-id 2"); // with no one listening

    sockaddr_un address{AF_UNIX, {}};
    place.copy(address.sun_path, sizeof address.sun_path - 1);
    const int listener = ::socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    const ScopeExit hang_up([&] { close(listener); });
    REQUIRE(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    const auto next = [&] {
        std::string line(4096, '\0');
        return line.erase(static_cast<std::size_t>(std::max<ssize_t>(0, recv(listener, line.data(), line.size(), 0))));
    };
    output_of("clhsm key suspend --hn-id 1");
    const std::string line = next();
    CHECK(line.starts_with("<85>clhsm["));
    CHECK_HAS(line, "role=officer who=" + me);
    CHECK_HAS(line, "event=object-changed");
    CHECK_HAS(line, "CKA_CLHSM_SUSPENDED=false->true");
    CHECK(line.find("home-network") == std::string::npos);
    CHECK_HAS(output_of("clhsm audit verify"), line.substr(line.find("hash=") + 5, 64));

    // A change that is refused is not announced.
    CHECK(run("clhsm key generate --hn-id 1 --profile A").status == 2);
    CHECK(next().empty());
}

TEST_CASE_METHOD(Audited, "Archives and what is left of the log form one chain", "[operator]") {
    const std::size_t first = entries().size();
    CHECK_HAS(output_of("clhsm audit archive none --before 2001-01-01"), "no archive was written");
    CHECK_HAS(run("clhsm audit archive one --prune --role officer").err, "auditor's or the security officer's");
    CHECK_HAS(output_of("clhsm audit archive one --prune"), "Archived " + std::to_string(first) + " entries");
    CHECK_HAS(run("clhsm audit archive one").err, "exists");
    REQUIRE(entries().size() == 1);
    CHECK(last("event") == "log-pruned");
    CHECK_HAS(last("detail"), output_of("sha256sum one").substr(0, 64));

    output_of("clhsm key delete --hn-id 2 --yes");
    output_of("clhsm audit archive two --prune");
    output_of("clhsm key generate --hn-id 3 --profile A");
    CHECK_HAS(output_of("clhsm audit verify"), "have been pruned");
    const std::string verdict = output_of("clhsm audit verify --archive one two");
    CHECK_HAS(verdict, "'one' is whole, and leads to the log: entries 1 to " + std::to_string(first));
    CHECK(verdict.find("pruned") == std::string::npos);
    CHECK(run("clhsm audit verify --archive one").status == 1);

    const nlohmann::json all = entries("--archive two one");
    for (std::size_t place = 0; place < all.size(); place++) CHECK(all[place].at("entry") == place + 1);
    CHECK_HAS(all[first - 1].at("detail").get<std::string>(), "label='home-network key 2'");

    for (const auto& [edit, reason] : {std::pair("sed s/object-created/object-changed/", "has been changed"),
                                       {"sed 4d", "is missing"},
                                       {"sed '$d'", "is broken"}}) {
        const Outcome outcome = run(std::string(edit) + " one >bad; clhsm audit verify --archive bad two");
        CHECK(outcome.status == 1);
        CHECK_HAS(outcome.out, reason);
    }
    CHECK_HAS(run("head -1 one >bad; clhsm audit verify --archive bad").err, "cut short");
    CHECK_HAS(run("clhsm audit verify --archive home/store.db").err, "store.db");

    // A backup keeps where the log starts, and an erasure keeps its chain.
    const Setting passphrase("CLHSM_BACKUP_PASSPHRASE", "a long passphrase");
    output_of("clhsm backup file && CLHSM_HOME=other clhsm restore file");
    CHECK_HAS(output_of("CLHSM_HOME=other clhsm audit verify --archive one two"), "'one' is whole");
    const std::string label(32, 'x');
    REQUIRE(client::Module(client::bundled_module())
                ->C_InitToken(0, input_pointer(bytes_of(so_pin)), so_pin.size(), input_pointer(bytes_of(label))) ==
            CKR_OK);
    CHECK_HAS(output_of("clhsm audit verify --role so --archive one two"), "'one' is whole");
}

TEST_CASE_METHOD(Audited, "Removing old entries without a PIN does not pass for pruning", "[operator]") {
    {
        emulator::Store file(home);
        emulator::Store::Transaction transaction(file, emulator::Store::Access::write);
        emulator::PartitionRecord record = transaction.partition(0).value();
        record.own_chain().start = record.own_chain().end;
        record.own_chain().start_signature.fill(static_cast<std::uint8_t>(GENERATE(0, 1)));
        transaction.prune_entries({0}, record.own_chain().end.count);
        transaction.put_partition(0, record);
        transaction.commit();
    }
    const Outcome outcome = run("clhsm audit verify");
    CHECK(outcome.status == 1);
    CHECK_HAS(outcome.out, "have been removed");
}

TEST_CASE_METHOD(Audited, "A destroyed key stays destroyed after its entry is pruned", "[operator]") {
    const Setting passphrase("CLHSM_BACKUP_PASSPHRASE", "a long passphrase");
    output_of("clhsm backup file && clhsm key delete --hn-id 2 --yes && clhsm audit archive one --prune");
    const Outcome outcome = run("clhsm restore file");
    CHECK(outcome.status == 1);
    CHECK_HAS(outcome.out, "it was destroyed here");
}

} // namespace clhsm::test
