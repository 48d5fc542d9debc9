#include "administration/local/login.h"

#include "administration/local/audit_log.h"
#include "administration/local/clients.h"
#include "emulator/hsm.h"
#include "emulator/objects/rules.h"
#include "emulator/sessions/key_making.h"
#include "support/folder_lock.h"
#include "support/text.h"

namespace clhsm::admin {
namespace {

using emulator::KeyPolicy;
using emulator::OldPin;
using emulator::Store;

emulator::GivenMechanism wrapping_by(const ListedObject& key) {
    CK_RSA_PKCS_OAEP_PARAMS oaep{CKM_SHA256, CKG_MGF1_SHA256, CKZ_DATA_SPECIFIED, nullptr, 0};
    const bool is_rsa = key.attributes.number(CKA_KEY_TYPE) == CKK_RSA;
    return emulator::GivenMechanism(is_rsa ? CK_MECHANISM{CKM_RSA_PKCS_OAEP, &oaep, sizeof oaep}
                                           : CK_MECHANISM{CKM_AES_KEY_WRAP_KWP, nullptr, 0});
}

// A session object would have no id.
void require_for_store(const Attributes& object) {
    emulator::require(object.flag(CKA_TOKEN), CKR_TEMPLATE_INCONSISTENT, "an administrator makes only token objects");
}

class LocalLogin final : public Login {
public:
    LocalLogin(std::shared_ptr<emulator::Appliance> appliance, emulator::Login login)
        : appliance_(std::move(appliance)), store_(appliance_->store()), login_(std::move(login)) {}

    void rename_partition(const std::string& label) override {
        check_partition_label(label);
        const FolderLock turn(store_.home());
        for (const auto& [slot, other] : Store::Transaction(store_, Store::Access::read).partitions()) {
            if (slot != login_.slot && !other.is_deleted && text_of(other.label) == label)
                throw std::runtime_error("partition " + in_quotes(label) + " exists already");
        }
        emulator::rename_partition(store_, login_, bytes_of(label));
    }

    emulator::Policy change_policy(const PolicyChange& change) override {
        emulator::Policy now;
        emulator::change_policy(store_, login_, [&](emulator::Policy& policy) {
            for (const auto& [is_on, keys] :
                 {std::pair(change.is_strict, KeyPolicy::strict), {change.is_open, KeyPolicy::open}}) {
                if (is_on == true) policy.keys = keys;
                if (is_on == false && policy.keys == keys) policy.keys = KeyPolicy::usual;
            }
            policy.pace = change.pace.value_or(policy.pace);
            policy.login_attempts = change.login_attempts.value_or(policy.login_attempts);
            now = policy;
        });
        return now;
    }

    void delete_partition() override { emulator::delete_partition(store_, login_); }
    std::unique_ptr<AuditLog> audit_log() override { return local_audit_log(store_, login_); }

    void change_own_pin(ByteView pin, OldPin old) override { emulator::change_own_pin(store_, login_, pin, old); }
    void set_pin(CK_USER_TYPE role, ByteView pin, OldPin old) override {
        emulator::set_pin(store_, login_, role, pin, old);
        forget_wrong_pins_at(store_.home(), text_of(login_.serial), role);
    }
    void unlock(CK_USER_TYPE role) override {
        unlock_role(store_, login_, role);
        forget_wrong_pins_at(store_.home(), text_of(login_.serial), role);
    }
    void retire_old_pin(CK_USER_TYPE role) override { emulator::retire_old_pin(store_, login_, role); }
    void remove_pin(CK_USER_TYPE role) override { remove_role(store_, login_, role); }

    std::vector<ListedObject> objects(const Attributes& wanted) override {
        if (login_.role == CKU_SO) return objects_in_store(wanted);
        std::vector<ListedObject> listed;
        for (const CK_OBJECT_HANDLE id : session().partition().objects().search(wanted)) {
            const emulator::ObjectPointer object = session().object_to_show(id);
            const Attributes& whole = object->attributes();
            listed.push_back(
                {id, without_secrets(whole), has_secrets(whole) ? session().partition().duties().of(*object) : 0});
        }
        return listed;
    }

    std::vector<Attributes> create(std::vector<Attributes> objects) override {
        std::ranges::for_each(objects, require_for_store);
        return shown(create_objects(session(), std::move(objects)));
    }

    std::vector<Attributes> generate(CK_MECHANISM_TYPE mechanism, std::vector<Attributes> templates) override {
        emulator::require(templates.size() == 1 || templates.size() == 2, CKR_ARGUMENTS_BAD,
                          "it takes a key or a pair");
        std::ranges::for_each(templates, require_for_store);
        return shown(
            emulator::generate(session(), emulator::GivenMechanism({mechanism, nullptr, 0}), std::move(templates)));
    }

    std::vector<Attributes> edit(const std::vector<ObjectChange>& changes) override {
        emulator::Partition& partition = session().partition();
        for (const ObjectChange& one : changes)
            edit_attributes(session().object(one.object.id)->attributes(), one.changes,
                            {.is_strict = partition.is_strict()});
        std::vector<CK_OBJECT_HANDLE> changed;
        for (const ObjectChange& one : changes) {
            if (!one.changes.empty())
                partition.objects().edit(session().caller(), changed.emplace_back(one.object.id), one.changes);
        }
        return shown(changed);
    }

    void destroy(const ListedObject& object) override {
        session().partition().objects().destroy(session().caller(), object.id);
    }

    void set_trust(const ListedObject& object, bool is_trusted) override {
        emulator::set_trust(store_, login_, object.id, object.attributes, is_trusted);
    }

    Bytes wrap(const ListedObject& wrapping_key, const ListedObject& key) override {
        const emulator::GivenMechanism mechanism = wrapping_by(wrapping_key);
        Bytes wrapped(wrap_key(session(), mechanism, wrapping_key.id, key.id, {}));
        wrap_key(session(), mechanism, wrapping_key.id, key.id, wrapped);
        return wrapped;
    }

    Attributes unwrap(const ListedObject& unwrapping_key, ByteView wrapped, Attributes key) override {
        require_for_store(key);
        return shown({unwrap_key(session(), wrapping_by(unwrapping_key), unwrapping_key.id, wrapped, std::move(key))})
            .front();
    }

    std::optional<emulator::MergeResult> merge(const emulator::SavedPartition& saved, ByteView pin,
                                               const std::optional<ObjectFilter>& only, bool revives) override {
        const std::optional<emulator::Login> source =
            saved.record.serial == login_.serial ? login_ : try_pin(saved.slot, saved.record, CKU_CRYPTO_OFFICER, pin);
        if (!source) return std::nullopt;
        const FolderLock turn(store_.home());
        return merge_objects(store_, login_, saved, *source,
                             {[&](const Attributes& object) { return !only || only->matches(object); }, revives});
    }

private:
    // Keys are made and used under the same rules as through PKCS#11. Its handles are the objects' ids in the store.
    emulator::Session& session() {
        if (session_) return *session_;
        emulator::Hsm& hsm = hsm_.emplace(appliance_, emulator::HandleSource::stored_ids, nullptr,
                                          emulator::Privileges{.may_trust = false});
        const std::shared_ptr<emulator::Session> opened = hsm.session(hsm.open_session(login_.slot, true));
        opened->partition().adopt_login(login_);
        return *(session_ = opened);
    }

    std::vector<Attributes> shown(const std::vector<CK_OBJECT_HANDLE>& ids) {
        std::vector<Attributes> all;
        all.reserve(ids.size());
        for (const CK_OBJECT_HANDLE id : ids) all.push_back(without_secrets(session().object(id)->attributes()));
        return all;
    }

    // A session would hide the private ones from the security officer.
    std::vector<ListedObject> objects_in_store(const Attributes& wanted) {
        Store::Transaction transaction(store_, Store::Access::scan);
        const emulator::PartitionRecord record =
            transaction.partition(login_.slot).value_or(emulator::PartitionRecord());
        std::vector<ListedObject> listed;
        for (const auto& [id, whole] : emulator::Replica(login_).catch_up(transaction, record).objects) {
            const Attributes object = without_secrets(whole);
            if (!is_duty_record(whole) && matches(object, wanted)) listed.push_back({id, object});
        }
        return listed;
    }

    std::shared_ptr<emulator::Appliance> appliance_;
    Store& store_;
    emulator::Login login_;
    std::optional<emulator::Hsm> hsm_; // made at first need, since it reads every object
    std::shared_ptr<emulator::Session> session_;
};

} // namespace

std::unique_ptr<Login> local_login(std::shared_ptr<emulator::Appliance> appliance, emulator::Login login) {
    return std::make_unique<LocalLogin>(std::move(appliance), std::move(login));
}

} // namespace clhsm::admin
