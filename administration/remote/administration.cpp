// Administration through a server. remote/service.cpp is the other side.
#include "administration/remote/administration.h"

#include "administration/remote/verbs.h"
#include "support/handles.h"
#include "support/text.h"

namespace clhsm::admin {
namespace {

using emulator::OldPin;
using emulator::SavedPartition;

class Caller {
public:
    explicit Caller(Channel& channel) : channel_(channel) {}

    template <class Result = std::tuple<>, class... Arguments>
    Result call_with(ByteView pin, Verb verb, const Arguments&... arguments) const {
        std::string request = emulator::encoded(Heading{verbs_version, verb, pin}, arguments...);
        const Channel::Answer answer = channel_.call(request);
        wipe(request.data(), request.size());
        if (answer.code != CKR_OK) throw emulator::Error(answer.code, answer.contents);
        return emulator::decoded<Result>(bytes_of(answer.contents));
    }

    template <class Result = std::tuple<>, class... Arguments>
    Result call(Verb verb, const Arguments&... arguments) const {
        return call_with<Result>({}, verb, arguments...);
    }

private:
    Channel& channel_;
};

SentPartitions sent(const std::vector<const SavedPartition*>& partitions) {
    SentPartitions all;
    for (const SavedPartition* one : partitions) {
        all.format = one->format;
        append(all.contents, one->encoded);
    }
    append(all.contents, bytes_of_value(std::uint64_t{0}));
    return all;
}

class RemoteAuditLog final : public AuditLog, Caller {
public:
    explicit RemoteAuditLog(const Caller& caller) : Caller(caller) {}

    std::vector<emulator::AuditChain> chains() override { return call<decltype(chains())>(Verb::chains); }
    std::vector<emulator::AuditEntry> entries(std::size_t chain, std::uint64_t after, std::uint64_t until) override {
        return call<std::vector<emulator::AuditEntry>>(Verb::entries, chain, after, until);
    }
    std::vector<std::string> open_details(const std::vector<Bytes>& sealed) override {
        return call<std::vector<std::string>>(Verb::open_details, sealed);
    }
    emulator::LogVerdict verify() override { return call<emulator::LogVerdict>(Verb::verify); }
    void prune(const std::vector<emulator::AuditPosition>& starts, const std::string& note) override {
        call(Verb::prune, starts, note);
    }
};

class RemoteLogin final : public Login, Caller {
public:
    explicit RemoteLogin(const Caller& caller) : Caller(caller) {}

    void rename_partition(const std::string& label) override { call(Verb::rename_partition, label); }
    emulator::Policy change_policy(const PolicyChange& change) override {
        return call<emulator::Policy>(Verb::change_policy, change);
    }
    void delete_partition() override { call(Verb::delete_partition); }
    std::unique_ptr<AuditLog> audit_log() override {
        call(Verb::open_log);
        return std::make_unique<RemoteAuditLog>(static_cast<const Caller&>(*this));
    }

    void change_own_pin(ByteView pin, OldPin old) override { call(Verb::change_own_pin, pin, old); }
    void set_pin(CK_USER_TYPE role, ByteView pin, OldPin old) override { call(Verb::set_pin, role, pin, old); }
    void unlock(CK_USER_TYPE role) override { call(Verb::unlock, role); }
    void retire_old_pin(CK_USER_TYPE role) override { call(Verb::retire_old_pin, role); }
    void remove_pin(CK_USER_TYPE role) override { call(Verb::remove_pin, role); }

    std::vector<ListedObject> objects(const Attributes& wanted) override {
        return call<std::vector<ListedObject>>(Verb::objects, wanted);
    }
    std::vector<Attributes> create(std::vector<Attributes> objects) override {
        return call<std::vector<Attributes>>(Verb::create, objects);
    }
    std::vector<Attributes> generate(CK_MECHANISM_TYPE mechanism, std::vector<Attributes> templates) override {
        return call<std::vector<Attributes>>(Verb::generate, mechanism, templates);
    }
    std::vector<Attributes> edit(const std::vector<ObjectChange>& changes) override {
        return call<std::vector<Attributes>>(Verb::edit, changes);
    }
    void destroy(const ListedObject& object) override { call(Verb::destroy, object); }
    void set_trust(const ListedObject& object, bool is_trusted) override { call(Verb::set_trust, object, is_trusted); }
    Bytes wrap(const ListedObject& wrapping_key, const ListedObject& key) override {
        return call<Bytes>(Verb::wrap, wrapping_key, key);
    }
    Attributes unwrap(const ListedObject& unwrapping_key, ByteView wrapped, Attributes key) override {
        return call<Attributes>(Verb::unwrap, unwrapping_key, wrapped, key);
    }

    std::optional<emulator::MergeResult> merge(const SavedPartition& saved, ByteView pin,
                                               const std::optional<ObjectFilter>& only, bool revives) override {
        return call<std::optional<emulator::MergeResult>>(Verb::merge, sent({&saved}), pin, only, revives);
    }
};

class Remote final : public RemoteAdministration {
public:
    Remote(std::unique_ptr<Channel> channel, std::function<Secret()> so_pin)
        : channel_(std::move(channel)), read_so_pin_(std::move(so_pin)) {}

    GroupStatus status() override { return server_.call<GroupStatus>(Verb::status); }

    void approve(const emulator::RecoveryKey& key) override {
        const std::optional<Secret> answer =
            emulator::open_with(key, approval_purpose, server_.call<Bytes>(Verb::challenge));
        if (!answer) throw std::runtime_error("that is not the server's recovery key; see `clhsm recovery show`");
        server_.call(Verb::approve, *answer);
    }

    std::string location() const override { return channel_->address(); }
    std::shared_ptr<void> take_turn() override {
        server_.call(Verb::take_turn);
        const auto end = [this](void* /*nothing*/) {
            channel_->call(emulator::encoded(Heading{verbs_version, Verb::end_turn, {}}));
        };
        return {nullptr, end};
    }

    std::vector<PartitionInfo> partitions() override { return server_.call<decltype(partitions())>(Verb::partitions); }
    void require_whole(const PartitionInfo& partition) override {
        if (partition.is_damaged) server_.call(Verb::require_whole, partition);
    }
    std::unique_ptr<Login> log_in(const PartitionInfo& partition, CK_USER_TYPE role, ByteView pin) override {
        server_.call(Verb::log_in, partition, role, pin);
        return std::make_unique<RemoteLogin>(server_);
    }
    void delete_unusable_partition(const PartitionInfo& partition) override {
        call_as_so(Verb::delete_unusable_partition, partition);
    }
    std::unique_ptr<AuditLog> audit_log(const PartitionInfo& partition) override {
        call_as_so(Verb::open_log_without_login, partition);
        return std::make_unique<RemoteAuditLog>(server_);
    }
    std::vector<emulator::KeyUses> key_uses(CK_SLOT_ID slot) override {
        return server_.call<std::vector<emulator::KeyUses>>(Verb::key_uses, slot);
    }

    SealedBackup back_up(const std::optional<PartitionInfo>& only, ByteView passphrase) override {
        return call_as_so<SealedBackup>(Verb::back_up, only, passphrase);
    }
    PartitionCopy copy(const PartitionInfo& partition) override {
        return call_as_so<PartitionCopy>(Verb::copy, partition);
    }
    // The server has logged those two as it gave them out.
    void log_departure(const PartitionInfo& /*partition*/, std::string_view /*event*/,
                       const std::string& /*path*/) override {}

    emulator::Losses losses_since(const SavedPartition& saved) override {
        return call_as_so<emulator::Losses>(Verb::losses_since, sent({&saved}));
    }
    std::vector<CK_SLOT_ID> restore_partitions(const std::vector<const SavedPartition*>& saved) override {
        return call_as_so<std::vector<CK_SLOT_ID>>(Verb::restore_partitions, sent(saved));
    }
    // A server that can be reached has its own.
    RestoredFiles restore_files(const emulator::Backup::Files& /*files*/,
                                const std::map<CK_SLOT_ID, CK_SLOT_ID>& /*slots*/) override {
        return {};
    }

    std::vector<ClientInfo> clients() override { return server_.call<decltype(clients())>(Verb::clients); }
    ClientInfo issue(const CertificateRequest& request, const std::function<void(ByteView)>& deliver) override {
        const auto [made, text] = call_as_so<std::pair<ClientInfo, Secret>>(Verb::issue, request);
        try {
            deliver(text);
        } catch (const std::runtime_error&) {
            revoke(made.name);
            throw;
        }
        return made;
    }
    void assign(const std::string& client, const std::set<CK_SLOT_ID>& slots) override {
        call_as_so(Verb::assign, client, slots);
    }
    Revoked revoke(const std::string& client) override { return call_as_so<Revoked>(Verb::revoke, client); }
    bool unlock_client(const std::string& client) override { return call_as_so<bool>(Verb::unlock_client, client); }
    Promotion promote() override { return call_as_so<Promotion>(Verb::promote); }

    Bytes recovery_key() override { return server_.call<Bytes>(Verb::recovery_key); }
    void set_recovery_key(ByteView /*public_key_info*/) override {
        throw std::runtime_error("the recovery key is set only on the primary's own machine, without CLHSM_SERVER");
    }

private:
    template <class Result = std::tuple<>, class... Arguments>
    Result call_as_so(Verb verb, const Arguments&... arguments) {
        if (!so_pin_ && std::ranges::any_of(partitions(), &PartitionInfo::has_usable_so)) so_pin_ = read_so_pin_();
        return server_.call_with<Result>(so_pin_ ? ByteView(*so_pin_) : ByteView(), verb, arguments...);
    }

    std::unique_ptr<Channel> channel_;
    Caller server_{*channel_};
    std::function<Secret()> read_so_pin_;
    std::optional<Secret> so_pin_;
};

} // namespace

std::unique_ptr<RemoteAdministration> open_remote(std::unique_ptr<Channel> channel, std::function<Secret()> so_pin) {
    return std::make_unique<Remote>(std::move(channel), std::move(so_pin));
}

} // namespace clhsm::admin
