#include "network/server/application.h"

#include "emulator/partition/failover.h"
namespace clhsm::server {

Application::~Application() {
    account_->sessions -= sessions_;
    account_->memory -= memory_;
}

std::shared_ptr<emulator::Session> Application::session(CK_SESSION_HANDLE handle) const {
    std::shared_ptr<emulator::Session> found = hsm_->session(handle);
    if (!account_->may_use(found->partition().slot()))
        throw Refused(Refusal::slot, CKR_DEVICE_REMOVED, "the partition is no longer assigned to this client");
    return found;
}

void Application::require_room_for_session(const ClientLimits& limits) const {
    if (account_->sessions >= limits.sessions)
        throw Refused(Refusal::sessions, CKR_SESSION_COUNT, "this client has as many sessions as the server allows");
}

void Application::require_memory(const ClientLimits& limits) const {
    if (account_->memory >= limits.memory_mib << 20) {
        throw Refused(Refusal::memory, CKR_DEVICE_MEMORY,
                      "this client's session objects and operations take as much memory as the server allows");
    }
}

void Application::settle(CK_SESSION_HANDLE touched) {
    const std::shared_ptr<emulator::Session> session = hsm_->find_session(touched);
    const std::size_t held = session ? session->held_size() : 0; // this may wait, so it comes before the lock
    const std::lock_guard lock(mutex_);
    held_[touched] = held;
    std::erase_if(held_, [&](const auto& entry) { return entry.second == 0 || !hsm_->find_session(entry.first); });
    std::size_t memory = hsm_->session_bytes();
    for (const auto& entry : held_) memory += entry.second;
    const std::size_t sessions = hsm_->session_count();
    account_->memory += memory - std::exchange(memory_, memory);
    account_->sessions += sessions - std::exchange(sessions_, sessions);
}

void Application::describe(emulator::Partition& partition, CK_OBJECT_HANDLE handle, v1::Reply& reply,
                           bool in_full) const {
    const emulator::ObjectTable::Entry found = partition.objects().find_entry(handle);
    if (!found.object || (found.stored_id == 0 && !in_full)) return;
    v1::Binding& binding = *reply.add_bindings();
    binding.set_handle(handle);
    binding.set_slot(partition.slot());
    binding.set_is_private(found.object->attributes().flag(CKA_PRIVATE));
    if (found.stored_id == 0) {
        binding.set_session(found.session);
        binding.mutable_sealed()->assign(
            text_of(seal_session_object(partition.view(), found, bytes_of(account_->fingerprint()))));
        return;
    }
    binding.set_stored_id(found.stored_id);
    binding.mutable_ouid()->assign(text_of(found.object->attributes().bytes(CKA_OUID)));
    if (in_full) binding.mutable_version()->assign(text_of(version_of(*found.object)));
}

void Application::restore_login(const v1::Login& login, v1::Reply& reply) {
    emulator::Partition& partition = hsm_->partition(login.slot());
    const emulator::Partition::Summary now = partition.summary();
    if (now.sessions == 0) return; // nothing would ever end the login
    const bool may_log_in = login.role() != CKU_SO || now.sessions == now.writing_sessions;
    const bool holds = may_log_in && partition.resume(login.role(), bytes_of(login.ticket()));
    v1::Login& answer = *reply.add_logins();
    answer.set_slot(login.slot());
    answer.set_role(holds ? login.role() : CK_UNAVAILABLE_INFORMATION);
    answer.set_last_stored_id(last_stored_id(partition.view()));
}

void Application::restore_binding(const v1::Binding& binding, const ClientLimits& limits, v1::Reply& reply) {
    if (binding.stored_id() != 0) {
        emulator::Partition& partition = hsm_->partition(binding.slot());
        if (!adopt_stored_object(partition.view(), binding.handle(), binding.stored_id(), bytes_of(binding.ouid())))
            reply.add_numbers(binding.handle());
        return;
    }
    require_memory(limits);
    const std::shared_ptr<emulator::Session> owner = session(binding.session());
    adopt_session_object(owner->partition().view(), owner->caller(), binding.handle(), bytes_of(binding.sealed()),
                         bytes_of(account_->fingerprint()));
}

// A partition may have gone or been taken from the client meanwhile, and that must not cost it the others.
void Application::restore(const v1::Request& request, const ClientLimits& limits, v1::Reply& reply) {
    const auto as_far_as_possible = [&](CK_SLOT_ID slot, const auto& step) {
        try {
            if (account_->may_use(slot)) step();
        } catch (const Refused&) {
            throw;
        } catch (const emulator::Error& error) {
            constexpr std::array gone{CKR_SLOT_ID_INVALID, CKR_TOKEN_NOT_RECOGNIZED, CKR_DEVICE_REMOVED,
                                      CKR_SESSION_HANDLE_INVALID};
            if (std::count(gone.begin(), gone.end(), error.code()) == 0) throw;
        }
    };
    for (const v1::Session& wanted : request.sessions()) {
        require_room_for_session(limits);
        as_far_as_possible(wanted.slot(), [&] {
            const std::lock_guard lock(mutex_);
            require_form(wanted.handle() != CK_INVALID_HANDLE && wanted.handle() < first_handle_ &&
                             !hsm_->find_session(wanted.handle()),
                         "a session cannot have that handle");
            hsm_->adopt_session(wanted.slot(), {wanted.handle(), (wanted.flags() & CKF_RW_SESSION) != 0},
                                (wanted.flags() & CKF_ASYNC_SESSION) != 0);
            sessions_++;
            account_->sessions++;
        });
    }
    for (const v1::Login& login : request.logins())
        as_far_as_possible(login.slot(), [&] { restore_login(login, reply); });
    std::set<CK_SLOT_ID> slots;
    for (const v1::Binding& binding : request.bindings()) {
        as_far_as_possible(binding.slot(), [&] {
            if (slots.insert(binding.slot()).second)
                last_stored_id(hsm_->partition(binding.slot()).view()); // reads the objects
            restore_binding(binding, limits, reply);
        });
    }
}

} // namespace clhsm::server
