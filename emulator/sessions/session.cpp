#include "emulator/sessions/session.h"

namespace clhsm::emulator {
namespace {

ObjectPointer present(ObjectPointer found) {
    require(found != nullptr, CKR_OBJECT_HANDLE_INVALID,
            "there is no such object, or it is private and no one is logged in");
    return found;
}

} // namespace

CK_STATE Session::state() const {
    const Role role = partition_.role();
    if (role == CKU_SO) return CKS_RW_SO_FUNCTIONS;
    if (role) return caller_.can_write ? CKS_RW_USER_FUNCTIONS : CKS_RO_USER_FUNCTIONS;
    return caller_.can_write ? CKS_RW_PUBLIC_SESSION : CKS_RO_PUBLIC_SESSION;
}

ObjectPointer Session::object(CK_OBJECT_HANDLE handle) const { return present(partition_.objects().find(handle)); }

ObjectPointer Session::object_to_show(CK_OBJECT_HANDLE handle) const {
    return present(partition_.objects().find_to_show(handle));
}

std::unique_ptr<Call> Session::make_call(const MechanismRequest& request) const {
    const Family& family = *request.mechanism.family;
    if (family.start != nullptr) return family.start(request);
    return call_for(request.use, family.prepare(request), engine_);
}

std::size_t Session::held_size() {
    std::size_t size = 0;
    operations_.each([&](const LocalOperation& operation) { size += operation.held_size(); });
    return size;
}

// One check of the PIN serves all that are running, and none that starts later.
void Session::confirm_login(ByteView pin) {
    bool is_confirmed = false;
    operations_.each([&](LocalOperation& operation) {
        if (!std::exchange(is_confirmed, true)) partition_.confirm_login(pin);
        operation.note_login();
    });
    require(is_confirmed, CKR_OPERATION_NOT_INITIALIZED, "no operation is running that could ask for a login");
}

} // namespace clhsm::emulator
