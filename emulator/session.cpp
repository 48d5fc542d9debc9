#include "emulator/session.h"

#include "emulator/objects/rules.h"

namespace clhsm::emulator {

CK_STATE Session::state() const {
    const std::optional<CK_USER_TYPE> role = partition_.role();
    if (role == CKU_SO) return CKS_RW_SO_FUNCTIONS;
    if (role == CKU_USER) return caller_.can_write ? CKS_RW_USER_FUNCTIONS : CKS_RO_USER_FUNCTIONS;
    return caller_.can_write ? CKS_RW_PUBLIC_SESSION : CKS_RO_PUBLIC_SESSION;
}

ObjectPointer Session::object(CK_OBJECT_HANDLE handle) const {
    ObjectPointer found = partition_.find(handle);
    require(found != nullptr, CKR_OBJECT_HANDLE_INVALID,
            "there is no such object, or it is private and no user is logged in");
    return found;
}

CK_OBJECT_HANDLE Session::add(Attributes object) { return partition_.add(caller_, {std::move(object)}).front(); }

CK_OBJECT_HANDLE Session::copy(CK_OBJECT_HANDLE handle, const Attributes& changes) {
    const ObjectPointer original = object(handle);
    require(!original->is_locked(), CKR_USER_NOT_LOGGED_IN, "copying a stored key needs the user's login");
    return add(edit_attributes(original->attributes(), changes, Edit::copy));
}

Task Session::prepare(Use use, const CK_MECHANISM& given, std::optional<CK_OBJECT_HANDLE> key) const {
    const Mechanism& mechanism = find_mechanism(given.mechanism, use);
    if (!key) return mechanism.prepare(use, given, nullptr);
    const ObjectPointer found = partition_.find(*key);
    // Without a login a private key's handle is not there, and the missing login is the likelier cause.
    const bool needs_private = use == Use::decrypt || use == Use::sign;
    require(found || !needs_private || partition_.role() == CKU_USER, CKR_USER_NOT_LOGGED_IN,
            "a private key needs the user's login");
    return mechanism.prepare(use, given, usable_key(mechanism, use, found));
}

void Session::start(Use use, const CK_MECHANISM& given, CK_OBJECT_HANDLE key) {
    const std::lock_guard lock(mutex_);
    require(!running_.contains(use), CKR_OPERATION_ACTIVE, "the session is running such an operation already");
    running_.try_emplace(use, use, prepare(use, given, key));
}

void Session::advance(Use use, const std::function<bool(SingleCall&)>& step) {
    const std::lock_guard lock(mutex_);
    auto node = running_.extract(use);
    require(!node.empty(), CKR_OPERATION_NOT_INITIALIZED, "the operation has not been started, or has ended");
    if (step(node.mapped())) running_.insert(std::move(node));
}

bool Session::cancel(CK_FLAGS which) {
    const std::lock_guard lock(mutex_);
    const bool ends_search = (which & CKF_FIND_OBJECTS) != 0 && search_.has_value();
    if (ends_search) search_.reset();
    const std::size_t ended =
        std::erase_if(running_, [&](const auto& entry) { return (static_cast<CK_FLAGS>(entry.first) & which) != 0; });
    return ends_search || ended > 0;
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
