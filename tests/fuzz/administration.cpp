// What an administrator and another member send to a server, and an archive of an audit log.
#include "administration/remote/service.h"
#include "administration/remote/verbs.h"
#include "cli/audit/archive.h"
#include "emulator/appliance.h"
#include "emulator/replication/log_copies.h"
#include "support/temporary_directory.h"
#include "tests/fuzz/driver.h"
#include "tests/support/files.h"

namespace clhsm::fuzz {
namespace {

using admin::Verb;
using emulator::encoded;

// No answer may ever hold it.
constexpr std::string_view hidden_key = "a key that is only for use here.";

template <class... Arguments>
std::string request(Verb verb, const Arguments&... arguments) {
    return encoded(admin::Heading{admin::verbs_version, verb, {}}, arguments...);
}

emulator::Attributes secret_key() {
    emulator::Attributes key;
    key.set_number(CKA_CLASS, CKO_SECRET_KEY);
    key.set_number(CKA_KEY_TYPE, CKK_AES);
    key.set(CKA_VALUE, bytes_of(hidden_key));
    for (const CK_ATTRIBUTE_TYPE flag : {CKA_TOKEN, CKA_PRIVATE, CKA_SENSITIVE, CKA_EXTRACTABLE})
        key.set_flag(flag, true);
    return key;
}

// A server whose crypto officer is logged in from afar, with one key. Any PIN is right.
struct Target {
    Target() {
        {
            emulator::Change change(appliance->store(), login(CKU_SO), std::nullopt);
            for (const CK_USER_TYPE role : {CKU_SO, CKU_USER})
                change.record().roles[role] = {login(role).credential_for(role, bytes_of("any"), 4)};
            change.log("partition-created");
            change.commit();
        }
        partition = ask<std::vector<admin::PartitionInfo>>(Verb::partitions).at(0);
        service->answer(bytes_of(request(Verb::log_in, partition, CKU_USER, ByteView())));
        service->answer(bytes_of(request(Verb::create, std::vector{secret_key()})));
        service->answer(bytes_of(request(Verb::open_log)));
    }

    static emulator::Login login(CK_USER_TYPE role) {
        return emulator::Login::holding(0, bytes_of("serial"), role, Bytes(32, 7));
    }
    template <class Result, class... Arguments>
    Result ask(Verb verb, const Arguments&... arguments) const {
        return emulator::decoded<Result>(bytes_of(service->answer(bytes_of(request(verb, arguments...)))));
    }

    TemporaryDirectory home;
    std::shared_ptr<emulator::Appliance> appliance = std::make_shared<emulator::Appliance>(
        home.path(), host::Settings{.device = "openssl"}, emulator::Store::Mode::served);
    std::unique_ptr<admin::Service> service =
        admin::open_service({appliance, true, true, [](CK_SLOT_ID /*slot*/) { return true; },
                             [](CK_SLOT_ID /*slot*/, CK_USER_TYPE role, ByteView /*pin*/) { return login(role); },
                             [] { return std::string(); }, [] { return admin::GroupStatus(); }});
    admin::PartitionInfo partition;
};

// A new one every so often, since inputs log out and destroy.
Target& target() {
    static const Immortal<std::optional<Target>> current;
    static std::size_t inputs = 0;
    if (inputs++ % 32 == 0) (*current).emplace();
    return **current;
}

std::vector<std::string> verb_examples() {
    const Target& server = target();
    const admin::ListedObject key =
        server.ask<std::vector<admin::ListedObject>>(Verb::objects, emulator::Attributes()).at(0);
    emulator::Attributes change;
    change.set_flag(CKA_CLHSM_SUSPENDED, true);
    const admin::SentPartitions saved{3, save_partitions(server.appliance->store(), {})};
    const std::string name = "udm";
    return {request(Verb::key_uses, 0U),
            request(Verb::log_in, server.partition, CKU_SO, ByteView()),
            request(Verb::copy, server.partition),
            request(Verb::losses_since, saved),
            request(Verb::restore_partitions, saved),
            request(Verb::issue, admin::CertificateRequest{name, false, network::Access::crypto_user, {0}, 3}),
            request(Verb::assign, name, std::set<CK_SLOT_ID>{0}),
            request(Verb::revoke, name),
            request(Verb::rename_partition, name),
            request(Verb::change_policy, admin::PolicyChange{true, false, {}, 3}),
            request(Verb::unlock, CKU_USER),
            request(Verb::remove_pin, CKU_USER),
            request(Verb::objects, key.attributes),
            request(Verb::create, std::vector{secret_key()}),
            request(Verb::edit, std::vector{admin::ObjectChange{key, change}}),
            request(Verb::destroy, key),
            request(Verb::wrap, key, key),
            request(Verb::unwrap, key, Bytes(40), key.attributes),
            request(Verb::merge, saved, ByteView(), std::optional(admin::ObjectFilter()), true),
            request(Verb::entries, 0U, 0U, 9U),
            request(Verb::open_details, std::vector{Bytes(40)}),
            request(Verb::prune, std::vector<emulator::AuditPosition>(1), name)};
}

void take_verb(ByteView input) try {
    emulator::FieldReader fields(input);
    admin::Heading heading;
    read_value(fields, heading);
    for (const Verb slow : {Verb::change_own_pin, Verb::set_pin, Verb::generate, Verb::promote}) {
        if (heading.verb == slow) return;
    }
    insist(target().service->answer(input).find(hidden_key) == std::string::npos, "a key stays on the server");
} catch (const std::runtime_error& error) {
    insist(std::string_view(error.what()).find(hidden_key) == std::string::npos, "a reason quotes no key");
}

std::vector<std::string> piece_examples() {
    const Target other;
    return {encoded(read_log_piece(other.appliance->store(), {}, "other"))};
}

void take_piece(ByteView input) {
    emulator::Store& store = target().appliance->store();
    const auto own_chain = [&] {
        return emulator::Store::Transaction(store, emulator::Store::Access::read).partition(0).value().chains.front();
    };
    const emulator::AuditChain before = own_chain();
    try {
        const auto piece = emulator::decoded<emulator::LogPiece>(input);
        take_log_piece(store, piece, "own");
        take_log_offer(store, {piece.slot, piece.serial, {piece.chain}, {}}, "own", false);
    } catch (const emulator::Error& error) {
        insist(error.code() != CKR_OK, "a refusal has a code");
    }
    insist(own_chain() == before, "a member that follows changes no other's own chain");
    verify_log(store, Target::login(CKU_SO));
}

void take_archive(ByteView input) try {
    static const TemporaryDirectory folder;
    const auto read = [](std::string_view text) {
        test::write_file(folder.path() / "archive", text);
        cli::InputFile file(folder.path() / "archive");
        return cli::read_archive(file);
    };
    const std::vector<cli::LogPart> parts = read(text_of(input));
    const std::vector<cli::LogPart> again = read(write_archive("core", parts));
    insist(std::ranges::equal(parts, again, {}, &cli::LogPart::fault, &cli::LogPart::fault), "an archive reads back");
} catch (const std::runtime_error& error) {
    insist(*error.what() != '\0', "a refusal has a reason");
}

} // namespace

std::map<std::string, Parser> parsers() {
    return {{"verbs", {verb_examples(), take_verb}},
            {"log-piece", {piece_examples(), take_piece}},
            {"archive", {{test::read_file(CLHSM_SOURCE_DIR "/tests/release/archive-1")}, take_archive}}};
}

} // namespace clhsm::fuzz
