#include "network/server/dispatcher.h"

#include "emulator/audit/actor.h"
#include "emulator/partition/failover.h"
#include "host/threads/thread_pool.h"
#include "network/server/functions.h"
#include "network/server/log.h"
#include "pkcs11/embedded/failure.h"
#include "support/text.h"

namespace clhsm::server {
namespace {

bool is_within(const Request& request, v1::Function first, v1::Function last) {
    return request.function() >= first && request.function() <= last;
}

// Another member may do better.
bool is_members_fault(CK_RV code) {
    return code == CKR_DEVICE_ERROR || code == CKR_DEVICE_REMOVED || code == CKR_TOKEN_NOT_RECOGNIZED ||
           code == CKR_SLOT_ID_INVALID || code == CKR_TOKEN_WRITE_PROTECTED;
}

// Tells the client which of its keys and its ticket still hold.
void refresh(Application& application, emulator::Partition& partition, const Request& request, Reply& reply) {
    for (const v1::Binding& asked : request.bindings()) application.describe(partition, asked.handle(), reply);
    for (const v1::Login& asked : request.logins()) {
        if (partition.role() != asked.role() || !partition.resume(asked.role(), bytes_of(asked.ticket()))) continue;
        v1::Login& login = *reply.add_logins();
        login.set_slot(partition.slot());
        login.set_role(asked.role());
    }
}

// A connection has its own thread, and mostly names the same key as it did before.
emulator::Digest last_version_of(const emulator::ObjectPointer& key) {
    thread_local std::pair<std::weak_ptr<const emulator::Object>, emulator::Digest> last;
    if (last.first.lock() != key) last = {key, version_of(*key)};
    return last.second;
}

void fail(const Request& request, Reply& reply, const std::exception_ptr& thrown) {
    const embedded::Failure failure = embedded::failure_of(thrown, dialect_of(request));
    host::log_if_enabled(failure.reason);
    reply.set_code(failure.code);
    reply.set_reason(printable(failure.reason));
}

} // namespace

void Dispatcher::note_refusal(Refusal kind, std::string_view client, std::string_view reason) {
    metrics_.count(kind);
    log(Level::warning, "refused", {{"client", client}, {"guard", name_of(kind)}, {"reason", reason}});
}

std::size_t Dispatcher::application_count() {
    const std::lock_guard lock(mutex_);
    return applications_.size();
}

std::vector<std::shared_ptr<emulator::Hsm>> Dispatcher::views() {
    std::vector<std::shared_ptr<emulator::Hsm>> all = views_.all();
    const std::lock_guard lock(mutex_);
    for (const auto& entry : applications_) all.push_back(entry.second->hsm());
    return all;
}

std::shared_ptr<Application> Dispatcher::application_of(const Account& account, const std::string& id) {
    const std::lock_guard lock(mutex_);
    const auto found = applications_.find(id);
    return found != applications_.end() && &found->second->account() == &account ? found->second : nullptr;
}

CK_RV Dispatcher::attach(const std::shared_ptr<Account>& account, const Request& request, Reply& reply,
                         Anchor* anchor) {
    require_form(anchor != nullptr && !anchor->application, "ATTACH needs a stream of its own");
    require_form(request.object() >= 1 && request.object() < CK_ULONG{1} << 62, "the first handle is out of range");
    Bytes random(16);
    host::fill_random(random);
    const std::string id(text_of(random));
    const auto application =
        std::make_shared<Application>(appliance_, account, request.object(), lockouts_.counter_for(account));
    anchor->application = std::shared_ptr<void>(this, [this, id, account](void* /*this*/) {
        std::unique_lock lock(mutex_);
        const auto ended = applications_.extract(id);
        lock.unlock();
        log(Level::info, "detached", {{"client", account->name()}});
    });
    const std::lock_guard lock(mutex_);
    applications_.emplace(id, application);
    log(Level::info, "attached", {{"client", account->name()}});
    reply.set_data(id);
    reply.set_size(limits_.message_size());
    return CKR_OK;
}

CK_RV Dispatcher::administer(const std::shared_ptr<Account>& account, const Request& request, Reply& reply,
                             Anchor* anchor) {
    require_form(anchor != nullptr, "ADMINISTER needs a stream");
    if (!anchor->administration)
        anchor->administration =
            std::make_unique<AdministrationStream>(appliance_, account, limits_, lockouts_, oversight);
    return anchor->administration->serve(request, reply);
}

CK_RV Dispatcher::describe(Account& account, CK_SLOT_ID slot, Reply& reply) {
    using emulator::Store;
    if (!account.may_use(slot) || slot > UINT32_MAX) return CKR_OK;
    const auto record = Store::Transaction(appliance_->store(), Store::Access::read).partition(slot);
    if (record && !record->is_deleted) reply.mutable_data()->assign(text_of(record->serial));
    return CKR_OK;
}

// Where the store that held a key has gone too, only its clients can tell.
void Dispatcher::look_for_losses(const Account& account, const Request& request, const Reply& reply) {
    bool is_lost = !reply.numbers().empty();
    for (const v1::Login& here : reply.logins()) {
        for (const v1::Login& seen : request.logins()) {
            is_lost |= seen.slot() == here.slot() && here.role() != CK_UNAVAILABLE_INFORMATION &&
                       seen.last_stored_id() > here.last_stored_id();
        }
    }
    if (!is_lost || !has_all_keys()) return;
    metrics_.count_loss();
    log(Level::error, "changes-lost",
        {{"client", account.name()}, {"reason", "it has seen keys that this store has never had"}});
}

std::optional<SharedViews::View> Dispatcher::view_for(const Request& request, Bundle* bundle) {
    const v1::Login& login = request.logins(0);
    if (bundle == nullptr) return views_.find(request.slot(), login);
    const Request* last = bundle->viewed_by;
    if (last == nullptr || last->slot() != request.slot() || last->logins(0).role() != login.role() ||
        last->logins(0).ticket() != login.ticket()) {
        bundle->view = views_.find(request.slot(), login);
        bundle->viewed_by = &request;
    }
    return bundle->view;
}

emulator::Digest Dispatcher::version_for(const emulator::ObjectPointer& key, Bundle* bundle) {
    if (bundle == nullptr) return last_version_of(key);
    const auto known = bundle->versions.find(key);
    return known != bundle->versions.end() ? known->second
                                           : bundle->versions.emplace(key, version_of(*key)).first->second;
}

CK_RV Dispatcher::serve_portable(Account& account, const Request& request, Reply& reply, Bundle* bundle) {
    const bool is_batch = request.function() == v1::BATCH;
    require_form(is_batch || request.function() == v1::OPERATE, "the request needs an application");
    require_form(request.logins_size() == 1 || (is_batch && request.logins().empty() && request.bindings().empty()),
                 "a portable request needs one login");
    require_form(request.bindings_size() <= 3, "no mechanism has so many keys");
    const auto send_home = [&] {
        reply.Clear();
        reply.set_is_for_home(true);
        return CKR_DEVICE_ERROR;
    };
    if (!request.logins().empty()) {
        account.require_slot(request.slot());
        const v1::Login& login = request.logins(0);
        if (!login.ticket().empty() && !account.privileges().allows(login.role())) return send_home();
    }
    const std::optional<SharedViews::View> view =
        request.logins().empty() ? views_.without_slot() : view_for(request, bundle);
    if (!view) return send_home();

    std::array<emulator::ObjectPointer, 3> keys;
    const auto key_now = [&](int place) {
        return view->session->partition().objects().find(request.bindings(place).stored_id());
    };
    for (int place = 0; place < request.bindings_size(); place++) {
        const emulator::ObjectPointer& key = keys.at(static_cast<std::size_t>(place)) = key_now(place);
        if (!key || text_of(version_for(key, bundle)) != request.bindings(place).version()) return send_home();
    }
    const CK_RV code =
        is_batch ? serve_batch(*view->hsm, view->session ? view->session->caller().session : CK_INVALID_HANDLE, limits_,
                               request, reply)
                 : serve_whole_operation(view->hsm, view->session->partition(), request, reply,
                                         bundle != nullptr ? &bundle->operations : nullptr);
    // The operation has looked its keys up anew, and another may have taken one's place just before.
    for (int place = 0; place < request.bindings_size(); place++) {
        if (key_now(place) != keys.at(static_cast<std::size_t>(place))) return send_home();
    }
    return code;
}

CK_RV Dispatcher::serve_at_home(Application& application, const Request& request, Reply& reply, Bundle* bundle) {
    const Exchange exchange{application, limits_, request, reply};
    const bool is_batch = is_within(request, v1::BATCH, v1::WARM_UP);
    if (is_batch && request.session() == CK_INVALID_HANDLE)
        return serve_batch(*application.hsm(), CK_INVALID_HANDLE, limits_, request, reply);
    if (is_batch || is_within(request, v1::CHECK, v1::OPERATE)) {
        const std::shared_ptr<emulator::Session> session = application.session(request.session());
        require_form(request.bindings_size() <= 3 && request.logins_size() <= 1, "no mechanism has so many keys");
        refresh(application, session->partition(), request, reply);
        return is_batch ? serve_batch(*application.hsm(), request.session(), limits_, request, reply)
                        : serve_whole_operation(application.hsm(), session->partition(), request, reply,
                                                bundle != nullptr ? &bundle->operations : nullptr);
    }

    const ScopeExit settle([&] { application.settle(request.session()); });
    if (request.function() == v1::RESTORE) {
        application.restore(request, limits_, reply);
        look_for_losses(application.account(), request, reply);
        return CKR_OK;
    }
    if (is_within(request, v1::GET_SLOT_LIST, v1::GENERATE_RANDOM)) return serve_token_function(exchange);
    const std::shared_ptr<emulator::Session> session = application.session(request.session());
    if (is_within(request, v1::EXTRACT_OBJECTS, v1::GET_TIME)) return serve_luna_function(exchange, *session);
    return is_within(request, v1::START, v1::FINISH) ? serve_part(exchange, *session)
                                                     : serve_object_function(exchange, *session);
}

void Dispatcher::run_request(const Account& account, const Request& request, Reply& reply,
                             const std::function<CK_RV()>& serve) try {
    reply.set_code(serve());
} catch (const Refused& refusal) {
    note_refusal(refusal.kind(), account.name(), refusal.what());
    fail(request, reply, std::current_exception());
} catch (...) {
    fail(request, reply, std::current_exception());
}

bool Dispatcher::answer(const std::shared_ptr<Account>& account, std::span<Request> requests, std::span<Reply> replies,
                        Anchor* anchor) {
    const host::Clock::time_point start = host::Clock::now();
    const ScopeExit forget([&] { std::ranges::for_each(requests, wipe_secrets); });
    std::vector<std::shared_ptr<Application>> applications(requests.size());
    for (std::size_t place = 0; place < requests.size(); place++) {
        const std::string& id = requests[place].application();
        if (id.empty()) continue;
        const bool is_same = place != 0 && id == requests[place - 1].application();
        applications[place] = is_same ? applications[place - 1] : application_of(*account, id);
        if (!applications[place]) return false;
    }

    const host::ErrorQueueScope errors;
    const emulator::ActingAs actor(anchor != nullptr && !anchor->local_actor.empty() ? anchor->local_actor
                                                                                     : account->actor());
    const Share calls(account->calls, requests.size(), limits_.queue_calls);
    std::optional<Bundle> together;
    Bundle* bundle = requests.size() > 1 ? &together.emplace() : nullptr;
    // They were all sent before now, so a change to the store from now on may as well come after them.
    std::optional<emulator::PartitionView::OneLook> one_look;
    const Request& first = requests.front();
    if (bundle != nullptr || first.function() == v1::OPERATE || (first.function() == v1::BATCH && first.count() == 1))
        one_look.emplace();

    for (std::size_t place = 0; place < requests.size(); place++) {
        const Request& request = requests[place];
        Reply& reply = replies[place];
        run_request(*account, request, reply, [&] {
            require_form(request.function() != v1::UNKNOWN && v1::Function_IsValid(request.function()),
                         "the request is malformed, or from a later version");
            require_form(bundle == nullptr || request.function() == v1::OPERATE, "the request must come alone");
            const std::size_t items =
                request.function() == v1::BATCH ? std::min(request.count(), CLHSM_BATCH_MAX_ITEMS) : 0;
            const Share queued(account->items, items, items != 0 ? limits_.queue_items : SIZE_MAX);
            if (!calls.is_granted() || !queued.is_granted())
                throw Refused(Refusal::queue, CKR_CLHSM_BUSY, "this client has as much under way as the server allows");

            if (request.function() == v1::DESCRIBE) return describe(*account, request.slot(), reply);
            if (request.function() == v1::ADMINISTER) return administer(account, request, reply, anchor);
            if (request.function() == v1::ATTACH) return attach(account, request, reply, anchor);
            return applications[place] ? serve_at_home(*applications[place], request, reply, bundle)
                                       : serve_portable(*account, request, reply, bundle);
        });
    }
    if (bundle != nullptr) bundle->operations.run(appliance_->engine(), fail);

    for (std::size_t place = 0; place < requests.size(); place++) {
        Reply& reply = replies[place];
        reply.set_id(requests[place].id());
        if (reply.code() != CKR_OK) reply.clear_data();
        if (reply.code() == CKR_PIN_INCORRECT) note_refusal(Refusal::wrong_pin, account->name(), reply.reason());
        if (!applications[place] && is_members_fault(reply.code())) reply.set_is_for_home(true);
    }
    metrics_.count(requests, replies, host::Clock::now() - start);
    return true;
}

} // namespace clhsm::server
