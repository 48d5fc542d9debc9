#include "network/client/application_state.h"

namespace clhsm::remote {
namespace {

constexpr std::size_t most_shapes = 256;
// Well within what any server takes.
constexpr std::size_t piece_fields = 2048;
constexpr std::size_t piece_size = std::size_t{1} << 19;

const v1::Login* login_for(const Reply& reply, CK_SLOT_ID slot) {
    for (const v1::Login& login : reply.logins()) {
        if (login.slot() == slot) return &login;
    }
    return nullptr;
}

bool keeps_login(const Reply& restored, CK_SLOT_ID slot) {
    const v1::Login* login = login_for(restored, slot);
    return login != nullptr && login->role() != CK_UNAVAILABLE_INFORMATION;
}

std::vector<CK_OBJECT_HANDLE> keys_of(const Purpose& purpose) {
    std::vector<CK_OBJECT_HANDLE> keys = purpose.mechanism.handles();
    if (purpose.key != CK_INVALID_HANDLE) keys.push_back(purpose.key);
    return keys;
}

} // namespace

std::shared_ptr<RemoteSession> ApplicationState::session(CK_SESSION_HANDLE handle) {
    const std::shared_lock lock(mutex_);
    const auto found = sessions_.find(handle);
    emulator::require(found != sessions_.end(), CKR_SESSION_HANDLE_INVALID, "there is no such session");
    return found->second.session;
}

std::vector<std::shared_ptr<RemoteSession>> ApplicationState::sessions(std::optional<CK_SLOT_ID> slot) {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<RemoteSession>> found;
    for (const auto& entry : sessions_) {
        if (!slot || entry.second.session->slot == *slot) found.push_back(entry.second.session);
    }
    return found;
}

// An unknown handle may be.
bool ApplicationState::is_stored(CK_OBJECT_HANDLE handle) {
    const std::shared_lock lock(mutex_);
    const auto found = objects_.find(handle);
    return found == objects_.end() || found->second.binding.stored_id() != 0;
}

bool ApplicationState::is_private(CK_OBJECT_HANDLE handle) {
    const std::shared_lock lock(mutex_);
    const auto found = objects_.find(handle);
    return found != objects_.end() && found->second.binding.is_private();
}

CK_SESSION_HANDLE ApplicationState::owner_of(CK_OBJECT_HANDLE handle) {
    const std::shared_lock lock(mutex_);
    const auto found = objects_.find(handle);
    return found != objects_.end() ? found->second.binding.session() : CK_INVALID_HANDLE;
}

void ApplicationState::bind(const v1::Binding& binding) {
    last_handle_ = std::max(last_handle_, binding.handle());
    if (binding.stored_id() == 0) {
        const auto owner = sessions_.find(binding.session());
        if (owner == sessions_.end()) return; // another thread has just closed it
        owner->second.objects.insert(binding.handle());
    } else if (const auto token = tokens_.find(binding.slot()); token != tokens_.end()) {
        token->second.last_stored_id = std::max(token->second.last_stored_id, binding.stored_id());
    }
    Known& known = objects_[binding.handle()];
    const bool is_same = binding.stored_id() != 0 && known.binding.ouid() == binding.ouid() &&
                         (binding.version().empty() || binding.version() == known.binding.version());
    if (!is_same) known = {binding, {}};
}

void ApplicationState::forget(CK_OBJECT_HANDLE handle) {
    const auto gone = objects_.extract(handle);
    const auto owner = gone ? sessions_.find(gone.mapped().binding.session()) : sessions_.end();
    if (owner != sessions_.end()) owner->second.objects.erase(handle);
}

void ApplicationState::log_out(CK_SLOT_ID slot) {
    if (const auto token = tokens_.find(slot); token != tokens_.end()) token->second.login.reset();
    for (auto at = objects_.begin(); at != objects_.end();) {
        auto& [handle, known] = *at++;
        if (known.binding.slot() != slot) continue;
        known.accepted.clear();
        if (known.binding.is_private()) forget(CK_OBJECT_HANDLE{handle});
    }
}

void ApplicationState::close(CK_SESSION_HANDLE handle) {
    const auto closed = sessions_.extract(handle);
    if (!closed) return;
    for (const CK_OBJECT_HANDLE object : closed.mapped().objects) objects_.erase(object);
    const CK_SLOT_ID slot = closed.mapped().session->slot;
    Token& token = tokens_.at(slot);
    if (--token.sessions != 0) return;
    if (token.login) log_out(slot);
    tokens_.erase(slot);
}

// What the request asked about and the reply leaves out no longer holds.
void ApplicationState::refresh(const Request& request, const Reply& reply) {
    for (const v1::Binding& asked : request.bindings()) {
        const auto is_same = [&](const v1::Binding& told) { return told.handle() == asked.handle(); };
        if (std::none_of(reply.bindings().begin(), reply.bindings().end(), is_same)) forget(asked.handle());
    }
    for (const v1::Login& asked : request.logins()) {
        const auto token = tokens_.find(asked.slot());
        if (token == tokens_.end() || keeps_login(reply, asked.slot())) continue;
        std::optional<v1::Login>& login = token->second.login;
        if (login && login->ticket() == asked.ticket()) login->clear_ticket();
    }
}

void ApplicationState::note(const Request& request, const Reply& reply) {
    const std::lock_guard lock(mutex_);
    refresh(request, reply);
    for (const v1::Binding& binding : reply.bindings()) bind(binding);
    const auto open = sessions_.find(request.session());
    if (reply.code() != CKR_OK) return;

    if (request.function() == v1::OPEN_SESSION && reply.numbers_size() == 1) {
        const CK_SESSION_HANDLE handle = reply.numbers(0);
        sessions_.emplace(handle, Open{std::make_shared<RemoteSession>(handle, request.slot(), request.flags())});
        tokens_[request.slot()].sessions++;
        last_handle_ = std::max(last_handle_, handle);
    } else if (request.function() == v1::CLOSE_ALL_SESSIONS) {
        for (auto at = sessions_.begin(); at != sessions_.end();) {
            const RemoteSession& one = *(at++)->second.session;
            if (one.slot == request.slot()) close(one.handle);
        }
    }
    if (open == sessions_.end()) return;
    const CK_SLOT_ID slot = open->second.session->slot;
    switch (request.function()) {
    case v1::CLOSE_SESSION: return close(request.session());
    case v1::LOGOUT: return log_out(slot);
    case v1::DESTROY_OBJECT: return forget(request.object());
    case v1::DESTROY_OBJECTS:
        for (const CK_OBJECT_HANDLE object : request.numbers()) forget(object);
        return;
    case v1::LOGIN:
    case v1::SET_PIN:
        if (keeps_login(reply, slot)) tokens_.at(slot).login = *login_for(reply, slot);
        return;
    default: return;
    }
}

ApplicationState::Shapes* ApplicationState::accepted_for(const RemoteSession* session, CK_OBJECT_HANDLE key) {
    if (session == nullptr) return key == CK_INVALID_HANDLE ? &accepted_without_session_ : nullptr;
    if (key == CK_INVALID_HANDLE) {
        const auto token = tokens_.find(session->slot);
        return token != tokens_.end() ? &token->second.accepted : nullptr;
    }
    const auto found = objects_.find(key);
    return found != objects_.end() && found->second.binding.slot() == session->slot ? &found->second.accepted : nullptr;
}

bool ApplicationState::was_accepted(const RemoteSession* session, const Purpose& purpose) {
    const std::string shape = purpose.shape();
    const std::shared_lock lock(mutex_);
    const Shapes* accepted = accepted_for(session, purpose.key);
    return accepted != nullptr && accepted->contains(shape);
}

void ApplicationState::accept(const RemoteSession* session, const Purpose& purpose) {
    const std::lock_guard lock(mutex_);
    Shapes* accepted = accepted_for(session, purpose.key);
    if (accepted == nullptr) return;
    if (accepted->size() >= most_shapes) accepted->clear();
    accepted->insert(purpose.shape());
}

bool ApplicationState::address_to_any(const RemoteSession* session, const Purpose& purpose, Request& request) {
    const std::vector<CK_OBJECT_HANDLE> keys = keys_of(purpose);
    if (purpose.mechanism.names_keys_in_items() || (session == nullptr && !keys.empty())) return false;
    const std::shared_lock lock(mutex_);
    if (session != nullptr) {
        const auto token = tokens_.find(session->slot);
        if (token == tokens_.end()) return false;
        const std::optional<v1::Login>& login = token->second.login;
        if (login && login->ticket().empty()) return false;
        *request.add_logins() = login.value_or(v1::Login());
        request.mutable_logins(0)->set_slot(session->slot);
        request.set_slot(session->slot);
    }
    for (const CK_OBJECT_HANDLE key : keys) {
        const auto found = objects_.find(key);
        if (found == objects_.end()) return false;
        const v1::Binding& binding = found->second.binding;
        if (binding.version().empty() || binding.slot() != request.slot()) return false;
        v1::Binding& named = *request.add_bindings();
        named.set_handle(key);
        named.set_stored_id(binding.stored_id());
        named.set_version(binding.version());
    }
    const auto stored_id = [&](CK_OBJECT_HANDLE key) { return objects_.at(key).binding.stored_id(); };
    request.set_flags(purpose.use);
    request.set_object(purpose.key != CK_INVALID_HANDLE ? stored_id(purpose.key) : 0);
    *request.mutable_mechanism() = purpose.mechanism.with_handles(stored_id);
    return true;
}

void ApplicationState::address_to_home(const RemoteSession* session, const Purpose& purpose, Request& request,
                                       bool doubts_login) {
    request.set_session(session != nullptr ? session->handle : CK_INVALID_HANDLE);
    request.set_flags(purpose.use);
    request.set_object(purpose.key);
    *request.mutable_mechanism() = purpose.mechanism.wire();
    request.clear_bindings();
    if (!doubts_login) request.clear_logins();
    if (session == nullptr) return;
    const std::shared_lock lock(mutex_);
    for (const CK_OBJECT_HANDLE key : keys_of(purpose)) {
        const auto found = objects_.find(key);
        const v1::Binding* known = found != objects_.end() ? &found->second.binding : nullptr;
        if (known == nullptr || (known->stored_id() != 0 && known->slot() == session->slot))
            request.add_bindings()->set_handle(key);
    }
}

CK_ULONG ApplicationState::first_free_handle() {
    const std::lock_guard lock(mutex_);
    return last_handle_ + 1;
}

std::vector<Request> ApplicationState::restore_requests() {
    std::vector<Request> pieces;
    std::size_t fields = piece_fields;
    std::size_t size = 0;
    const auto piece_for = [&](const google::protobuf::MessageLite& part) -> Request& {
        size += part.ByteSizeLong();
        if (++fields > piece_fields || size > piece_size) {
            pieces.emplace_back().set_function(v1::RESTORE);
            fields = 1;
            size = part.ByteSizeLong();
        }
        return pieces.back();
    };
    const std::lock_guard lock(mutex_);
    for (const auto& [handle, open] : sessions_) {
        v1::Session session;
        session.set_handle(handle);
        session.set_slot(open.session->slot);
        session.set_flags(open.session->flags);
        *piece_for(session).add_sessions() = session;
    }
    for (const auto& [slot, token] : tokens_) {
        v1::Login login = token.login.value_or(v1::Login());
        login.set_slot(slot);
        login.set_last_stored_id(token.last_stored_id);
        *piece_for(login).add_logins() = login;
    }
    for (const auto& entry : objects_) *piece_for(entry.second.binding).add_bindings() = entry.second.binding;
    return pieces;
}

bool ApplicationState::is_behind(const Reply& restored) {
    if (!restored.numbers().empty()) return true;
    const std::lock_guard lock(mutex_);
    return std::any_of(tokens_.begin(), tokens_.end(), [&](const auto& entry) {
        const v1::Login* login = login_for(restored, entry.first);
        return login == nullptr || login->last_stored_id() < entry.second.last_stored_id;
    });
}

bool ApplicationState::lacks_logins(const Reply& restored) {
    const std::lock_guard lock(mutex_);
    return std::any_of(tokens_.begin(), tokens_.end(),
                       [&](const auto& entry) { return entry.second.login && !keeps_login(restored, entry.first); });
}

void ApplicationState::note_restored(const Reply& restored, bool is_primary) {
    const std::lock_guard lock(mutex_);
    for (auto& [slot, token] : tokens_) {
        if (token.login && !keeps_login(restored, slot)) log_out(slot);
        const v1::Login* login = login_for(restored, slot);
        if (is_primary) token.last_stored_id = login != nullptr ? login->last_stored_id() : 0;
    }
    if (is_primary) {
        for (const CK_OBJECT_HANDLE replaced : restored.numbers()) forget(replaced);
    }
    // One that could not be brought back must fail at its Init again.
    for (auto& entry : objects_) {
        if (entry.second.binding.stored_id() == 0) entry.second.accepted.clear();
    }
}

} // namespace clhsm::remote
