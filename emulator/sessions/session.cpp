#include "emulator/sessions/session.h"

#include "emulator/mechanisms/key_use.h"
#include "emulator/objects/rules.h"
#include "emulator/secrecy/rules.h"

namespace clhsm::emulator {

ByteView Session::Running::next_part(ByteView part) const {
    require(!is_one_part, CKR_OPERATION_ACTIVE, "a one-part call cannot go on in parts");
    return part;
}

ByteView Session::Running::last_part(std::optional<ByteView> whole) {
    if (!whole) return next_part({});
    require(!has_parts, CKR_OPERATION_ACTIVE, "an operation that has taken parts must end with its Final call");
    is_one_part = true;
    return *whole;
}

CK_STATE Session::state() const {
    const Role role = partition_.role();
    if (role == CKU_SO) return CKS_RW_SO_FUNCTIONS;
    if (role) return caller_.can_write ? CKS_RW_USER_FUNCTIONS : CKS_RO_USER_FUNCTIONS;
    return caller_.can_write ? CKS_RW_PUBLIC_SESSION : CKS_RO_PUBLIC_SESSION;
}

ObjectPointer Session::object(CK_OBJECT_HANDLE handle) const {
    ObjectPointer found = partition_.find(handle);
    require(found != nullptr, CKR_OBJECT_HANDLE_INVALID,
            "there is no such object, or it is private and no one is logged in");
    return found;
}

std::unique_ptr<Call> Session::make_call(const MechanismRequest& request) const {
    const Family& family = *request.mechanism.family;
    if (family.start != nullptr) return family.start(request);
    return call_for(request.use, family.prepare(request), engine_, partition_.meter());
}

void Session::start(Use use, const CK_MECHANISM& given, std::optional<CK_OBJECT_HANDLE> key) {
    const std::lock_guard lock(mutex_);
    require(!running(use).call, CKR_OPERATION_ACTIVE, "the session is running such an operation already");
    const MechanismRequest request = make_request(partition_, use, given, key);
    Running started{make_call(request)};
    // One with no session lasts for a single request.
    if (key && caller_.session != CK_INVALID_HANDLE && partition_.original_of(*key) != 0) started.ends_with = *key;
    if (request.key) {
        const Attributes& attributes = request.key->attributes();
        started.holds_secret = attributes.flag(CKA_PRIVATE) || (attributes.flag(CKA_TOKEN) && has_secrets(attributes));
        started.awaits_login = attributes.flag(CKA_ALWAYS_AUTHENTICATE);
        started.forbidding = duties_that_forbid(request);
        if (started.forbidding != 0) started.key = request.key;
    }
    running(use) = std::move(started);
}

void Session::advance(Use use, const std::function<bool(Running&)>& step) {
    const std::lock_guard lock(mutex_);
    require(!running(use).pending, CKR_OPERATION_ACTIVE, "the operation is pending; call C_AsyncComplete");
    Running taken = std::exchange(running(use), {});
    require(taken.call != nullptr, CKR_OPERATION_NOT_INITIALIZED, "the operation has not been started, or has ended");
    require(!taken.awaits_login, CKR_USER_NOT_LOGGED_IN,
            "the key needs a C_Login with CKU_CONTEXT_SPECIFIC after the Init");
    require(taken.ends_with == CK_INVALID_HANDLE || partition_.find(taken.ends_with), CKR_KEY_HANDLE_INVALID,
            "the operation's key has been destroyed");
    if (taken.key) require_none_of(taken.forbidding, partition_, *taken.key);
    if (step(taken)) running(use) = std::move(taken);
}

CK_FLAGS Session::running_uses() {
    const std::lock_guard lock(mutex_);
    CK_FLAGS uses = 0;
    for (std::size_t place = 0; place < running_.size(); place++)
        uses |= running_[place].call ? CKF_ENCRYPT << place : 0;
    return uses;
}

std::size_t Session::held_size() {
    const std::lock_guard lock(mutex_);
    std::size_t size = 0;
    for (const Running& one : running_) size += one.call ? one.call->held_size() : 0;
    return size;
}

Session::Running* Session::pending_in(std::string_view function) {
    for (Running& one : running_) {
        if (one.pending && one.pending_in == function) return &one;
    }
    return nullptr;
}

CK_RV Session::complete(std::string_view function, CK_ASYNC_DATA& result) {
    const std::lock_guard lock(mutex_);
    Running* found = pending_in(function);
    if (found == nullptr) throw Error(CKR_OPERATION_NOT_INITIALIZED, "no call of that function is pending");
    const auto end = [&](std::size_t size) {
        result = {0, found->pending_output.data(), size, CK_INVALID_HANDLE, CK_INVALID_HANDLE};
        *found = {};
    };
    std::optional<Outcome> outcome;
    try {
        outcome = found->pending->collect(found->pending_output);
    } catch (...) {
        end(0);
        throw;
    }
    if (!outcome) return CKR_PENDING;
    end(outcome->size);
    if (outcome->code == CKR_OK) partition_.count(CKF_ENCRYPT << (found - running_.data()), 1);
    return outcome->code;
}

bool Session::is_pending(std::string_view function) {
    const std::lock_guard lock(mutex_);
    return pending_in(function) != nullptr;
}

void Session::confirm_login(ByteView pin) {
    const std::lock_guard lock(mutex_);
    require(std::any_of(running_.begin(), running_.end(), [](const Running& one) { return one.call != nullptr; }),
            CKR_OPERATION_NOT_INITIALIZED, "no operation is running that could ask for a login");
    partition_.confirm_login(pin);
    for (Running& one : running_) one.awaits_login = false;
}

bool Session::cancel(CK_FLAGS which) {
    const std::lock_guard lock(mutex_);
    bool has_ended = (which & CKF_FIND_OBJECTS) != 0 && std::exchange(search_, std::nullopt).has_value();
    for (std::size_t place = 0; place < running_.size(); place++) {
        if ((which >> (first_bit + place) & 1) != 0 && std::exchange(running_[place], {}).call) has_ended = true;
    }
    return has_ended;
}

void Session::forget_keys() {
    const std::lock_guard lock(mutex_);
    for (Running& one : running_) {
        if (one.holds_secret) one = {};
    }
}

std::vector<CK_OBJECT_HANDLE>& Session::search() {
    if (!search_) throw Error(CKR_OPERATION_NOT_INITIALIZED, "no search has been started");
    return *search_;
}

void Session::start_search(const Attributes& wanted) {
    const std::lock_guard lock(mutex_);
    require(!search_, CKR_OPERATION_ACTIVE, "the session is running a search already");
    const std::vector<CK_OBJECT_HANDLE> found = partition_.search(wanted);
    search_.emplace(found.rbegin(), found.rend());
}

std::size_t Session::continue_search(std::span<CK_OBJECT_HANDLE> found) {
    const std::lock_guard lock(mutex_);
    std::vector<CK_OBJECT_HANDLE>& left = search();
    const std::size_t count = std::min(found.size(), left.size());
    std::copy_n(left.rbegin(), count, found.begin());
    left.resize(left.size() - count);
    return count;
}

void Session::end_search() {
    const std::lock_guard lock(mutex_);
    search();
    search_.reset();
}

} // namespace clhsm::emulator
