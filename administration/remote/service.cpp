#include "administration/remote/service.h"

#include "administration/remote/verbs.h"
#include "emulator/appliance.h"
#include "emulator/partition/counts.h"
#include "support/folder_lock.h"
#include "support/text.h"

namespace clhsm::admin {
namespace {

using emulator::Error;
using emulator::require;
using emulator::SavedPartition;
using Slots = std::set<CK_SLOT_ID>;

bool is_among(Verb verb, std::initializer_list<Verb> verbs) { return std::ranges::count(verbs, verb) != 0; }

// Those that look, and the remedies of docs/guides/groups.md.
bool works_while_not_serving(Verb verb) {
    return is_among(verb, {Verb::status, Verb::key_uses, Verb::partitions, Verb::require_whole, Verb::clients,
                           Verb::back_up, Verb::revoke, Verb::unlock_client, Verb::promote, Verb::recovery_key});
}

// The others take the home's lock themselves, or may.
bool keeps_turn(Verb verb) {
    return is_among(verb, {Verb::partitions, Verb::clients, Verb::losses_since, Verb::restore_partitions, Verb::objects,
                           Verb::create, Verb::generate, Verb::unwrap});
}

std::vector<SavedPartition> partitions_in(const SentPartitions& sent) {
    require(sent.format <= emulator::backup_format_version, CKR_ARGUMENTS_BAD, "the backup is from a later version");
    std::vector<SavedPartition> saved = emulator::read_saved_partitions(sent.contents, sent.format);
    require(!saved.empty(), CKR_ARGUMENTS_BAD, "the backup has no partition");
    return saved;
}

class HomeService final : public Service {
public:
    explicit HomeService(Connection connection)
        : connection_(std::move(connection)), home_(open_local(connection_.appliance, connection_.authenticate)) {}

    std::string answer(ByteView request) override {
        emulator::FieldReader fields(request);
        read_value(fields, heading_);
        arguments_ = fields.rest();
        require(fields.is_sound() && heading_.version == verbs_version, CKR_ARGUMENTS_BAD,
                "the request is malformed, or from another version of clhsm than the server's");
        const Verb verb = heading_.verb;
        require(connection_.is_administrator || verb == Verb::key_uses ||
                    (verb == Verb::status && connection_.may_see_status),
                CKR_USER_NOT_AUTHORIZED,
                "administration needs TCP, and a certificate from `clhsm client issue --admin`");
        if (const std::string fault = connection_.fault(); !fault.empty() && !works_while_not_serving(verb))
            throw Error(CKR_DEVICE_ERROR, "this member does not serve: " + fault);
        if (!keeps_turn(verb)) turn_.reset();
        return verb < Verb::partitions         ? on_connection(verb)
               : verb < Verb::rename_partition ? on_home(verb)
               : verb < Verb::chains           ? on_login(verb)
                                               : on_log(verb);
    }

private:
    // Calls it with the request's arguments, and encodes its result.
    template <class Result, class... Arguments>
    std::string run(const std::function<Result(Arguments...)>& function) {
        auto arguments = emulator::decoded<std::tuple<std::decay_t<Arguments>...>>(arguments_);
        if constexpr (std::is_void_v<Result>) {
            std::apply(function, std::move(arguments));
            return {};
        } else {
            return emulator::encoded(std::apply(function, std::move(arguments)));
        }
    }
    template <class Lambda>
    std::string run(const Lambda& lambda) {
        return run(std::function(lambda));
    }
    template <class Target, class Result, class... Arguments>
    std::string run(Target& target, Result (Target::*function)(Arguments...)) {
        return run([&](Arguments... arguments) { return (target.*function)(std::move(arguments)...); });
    }

    // The heading's PIN must be that of the one partition concerned. For several, or none, it is the first one's.
    void require_so(const Slots& concerned = {}) {
        std::vector<PartitionInfo> usable = home_->partitions();
        std::erase_if(usable, std::not_fn(&PartitionInfo::has_usable_so));
        if (usable.empty()) return;
        const auto own =
            std::ranges::find_if(usable, [&](const PartitionInfo& one) { return concerned == Slots{one.slot}; });
        const PartitionInfo& partition = own != usable.end() ? *own : usable.front();
        try {
            connection_.authenticate(partition.slot, CKU_SO, heading_.pin);
        } catch (const Error& error) {
            throw Error(error.code(), "that needs the security officer of partition " + in_quotes(partition.label) +
                                          ", and " + error.what());
        }
    }

    Slots slots_of(const std::string& client) {
        const std::vector<ClientInfo> all = home_->clients();
        const auto found = std::ranges::find(all, client, &ClientInfo::name);
        return found != all.end() ? found->slots : Slots();
    }

    emulator::RecoveryKey recovery_key() {
        const Bytes key = home_->recovery_key();
        require(!key.empty(), CKR_ACTION_PROHIBITED,
                "that needs a recovery key, and the server has none; run `clhsm recovery set` on the primary's own "
                "machine");
        return emulator::read_recovery_key(key);
    }

    // For what lets keys out. Whoever holds the recovery key could open a backup anyway.
    void require_approval() {
        require(approved_by_ == emulator::fingerprint_of(*recovery_key()), CKR_ACTION_PROHIBITED,
                "that can let keys out, so from afar it needs --recovery-key with the private half of that key");
    }

    std::string on_connection(Verb verb) {
        emulator::Store& store = connection_.appliance->store();
        switch (verb) {
        case Verb::status: return run(connection_.status);
        case Verb::key_uses:
            return run([&](CK_SLOT_ID slot) {
                require(connection_.may_use(slot), CKR_SLOT_ID_INVALID, "no such slot is assigned to this client");
                return home_->key_uses(slot);
            });
        case Verb::challenge:
            return run([&] {
                const emulator::RecoveryKey key = recovery_key();
                challenge_ = {emulator::fingerprint_of(*key), Secret(32)};
                host::fill_random(challenge_.second);
                return emulator::seal_to(key, approval_purpose, challenge_.second);
            });
        case Verb::approve:
            return run([&](ByteView answer) {
                const auto [key, expected] = std::exchange(challenge_, {});
                require(!expected.empty() && host::same_secrets(answer, expected), CKR_ACTION_PROHIBITED,
                        "that is not the answer to the challenge");
                approved_by_ = key;
            });
        case Verb::take_turn:
            if (turn_.emplace(store.home(), FolderLock::Patience::give_up).is_held()) return {};
            throw Error(CKR_CLHSM_BUSY, "another administrator is at work");
        default: return {};
        }
    }

    std::string on_home(Verb verb) {
        Administration& home = *home_;
        switch (verb) {
        case Verb::partitions: return run(home, &Administration::partitions);
        case Verb::require_whole: return run(home, &Administration::require_whole);
        case Verb::clients: return run(home, &Administration::clients);
        case Verb::recovery_key: return run(home, &Administration::recovery_key);
        case Verb::log_in:
            return run([&](const PartitionInfo& partition, CK_USER_TYPE role, ByteView pin) {
                login_.reset();
                login_ = home.log_in(partition, role, pin);
            });
        case Verb::open_log_without_login:
            return run([&](const PartitionInfo& partition) {
                require_so({partition.slot});
                log_ = home.audit_log(partition);
            });
        case Verb::back_up:
            return run([&](const std::optional<PartitionInfo>& only, ByteView passphrase) {
                return back_up(only, passphrase);
            });
        case Verb::copy:
            return run([&](const PartitionInfo& partition) {
                require_so({partition.slot});
                require_approval();
                home.log_departure(partition, "partition-cloned", "from afar");
                return home.copy(partition);
            });
        case Verb::losses_since:
            require_so();
            return run([&](const SentPartitions& sent) { return home.losses_since(partitions_in(sent).front()); });
        case Verb::restore_partitions:
            require_so();
            return run([&](const SentPartitions& sent) {
                const std::vector<SavedPartition> saved = partitions_in(sent);
                std::vector<const SavedPartition*> all(saved.size());
                std::ranges::transform(saved, all.begin(), [](const SavedPartition& one) { return &one; });
                return home.restore_partitions(all);
            });
        case Verb::delete_unusable_partition:
            require_so();
            return run(home, &Administration::delete_unusable_partition);
        case Verb::promote: require_so(); return run(home, &Administration::promote);
        default: return on_client(verb);
        }
    }

    SealedBackup back_up(const std::optional<PartitionInfo>& only, ByteView passphrase) {
        const emulator::RecoveryKey key = recovery_key();
        require_so(only ? Slots{only->slot} : Slots());
        SealedBackup backup = home_->back_up(only, passphrase);
        backup.file = emulator::seal_to_recovery_key(backup.file, key);
        backup.recovery_key = emulator::fingerprint_of(*key);
        try {
            for (const PartitionInfo& partition : backup.partitions)
                home_->log_departure(partition, "backed-up", "from afar");
        } catch (const Error& error) { // a full or read-only disk is when a backup is most wanted
            backup.log_fault = error.what();
        }
        return backup;
    }

    std::string on_client(Verb verb) {
        switch (verb) {
        case Verb::issue:
            return run([&](const CertificateRequest& request) {
                require_so(request.slots);
                if (request.is_member) require_approval(); // a member gets the whole store
                Secret text;
                ClientInfo made = home_->issue(request, [&](ByteView given) { text = to_secret(given); });
                return std::pair(std::move(made), std::move(text));
            });
        case Verb::assign:
            return run([&](const std::string& client, const Slots& slots) {
                Slots concerned = slots_of(client);
                concerned.insert(slots.begin(), slots.end());
                require_so(concerned);
                home_->assign(client, slots);
            });
        case Verb::revoke:
            return run([&](const std::string& client) {
                require_so(slots_of(client));
                return home_->revoke(client);
            });
        default:
            return run([&](const std::string& client) {
                require_so(slots_of(client));
                return home_->unlock_client(client);
            });
        }
    }

    std::string on_login(Verb verb) {
        require(login_ != nullptr, CKR_USER_NOT_LOGGED_IN, "no one is logged in");
        Login& login = *login_;
        switch (verb) {
        case Verb::rename_partition: return run(login, &Login::rename_partition);
        case Verb::delete_partition: return run(login, &Login::delete_partition);
        case Verb::open_log: return run([&] { log_ = login.audit_log(); });
        case Verb::change_own_pin: return run(login, &Login::change_own_pin);
        case Verb::set_pin: return run(login, &Login::set_pin);
        case Verb::unlock: return run(login, &Login::unlock);
        case Verb::retire_old_pin: return run(login, &Login::retire_old_pin);
        case Verb::remove_pin: return run(login, &Login::remove_pin);
        case Verb::objects: return run(login, &Login::objects);
        case Verb::create: return run(login, &Login::create);
        case Verb::generate: return run(login, &Login::generate);
        case Verb::edit: return run(login, &Login::edit);
        case Verb::destroy: return run(login, &Login::destroy);
        case Verb::wrap: return run(login, &Login::wrap);
        case Verb::unwrap: return run(login, &Login::unwrap);
        case Verb::change_policy:
            return run([&](const PolicyChange& change) {
                if (change.is_open == true) require_approval();
                return login.change_policy(change);
            });
        case Verb::set_trust:
            return run([&](const ListedObject& object, bool is_trusted) {
                if (is_trusted) require_approval();
                login.set_trust(object, is_trusted);
            });
        default:
            return run([&](const SentPartitions& sent, ByteView pin, const std::optional<ObjectFilter>& only,
                           bool revives) { return login.merge(partitions_in(sent).front(), pin, only, revives); });
        }
    }

    std::string on_log(Verb verb) {
        require(log_ != nullptr, CKR_USER_NOT_LOGGED_IN, "no audit log is open");
        switch (verb) {
        case Verb::chains: return run(*log_, &AuditLog::chains);
        case Verb::entries: return run(*log_, &AuditLog::entries);
        case Verb::open_details: return run(*log_, &AuditLog::open_details);
        case Verb::verify: return run(*log_, &AuditLog::verify);
        default: return run(*log_, &AuditLog::prune);
        }
    }

    Connection connection_;
    std::unique_ptr<Administration> home_;
    std::unique_ptr<Login> login_;
    std::unique_ptr<AuditLog> log_;
    std::optional<FolderLock> turn_;
    std::pair<std::string, Secret> challenge_; // the key's fingerprint, and the answer
    std::string approved_by_;                  // a fingerprint

    // Of the request that is under way.
    Heading heading_;
    ByteView arguments_;
};

} // namespace

std::unique_ptr<Service> open_service(Connection connection) {
    return std::make_unique<HomeService>(std::move(connection));
}

} // namespace clhsm::admin
