#include "emulator/partition/failover.h"

#include "emulator/objects/rules.h"

namespace clhsm::emulator {
namespace {

Sealer session_sealer(const Login& login) { return Sealer(subkey(login.partition_key, "session copy")); }

} // namespace

Digest version_of(const Object& object) { return digest_of({without_secrets(object.attributes()).encoded()}); }

std::uint64_t last_stored_id(PartitionView& view) {
    const PartitionView::Turn turn = view.take_turn();
    view.catch_up(turn);
    return view.record(turn).last_object_id;
}

// A copy names its original, and so cannot be brought back once that has been destroyed. A key
// whose uses are counted gets no seal, since it would come back with none of them.
Bytes seal_session_object(const PartitionView& view, const ObjectTable::Entry& entry, ByteView owner) {
    const PartitionView::Reading state = view.read();
    const ObjectPointer& original = state->objects.find(state->objects.handle_of(entry.original)).object;
    if (!uses_keys(state->login.role) || (entry.original != 0 && !original) || is_counted(entry.object->attributes()))
        return {};
    FieldWriter head;
    head.number(entry.original).bytes(original ? original->attributes().bytes(CKA_OUID) : ByteView());
    return session_sealer(state->login)
        .seal(owner, join<Secret>({head.result(), entry.object->attributes().encoded()}));
}

void adopt_session_object(PartitionView& view, const Caller& caller, CK_OBJECT_HANDLE handle, ByteView sealed,
                          ByteView owner) {
    const PartitionView::Turn turn = view.take_turn();
    if (!uses_keys(view.role())) return;
    const std::optional<Secret> opened = session_sealer(view.login(turn)).open(owner, sealed);
    if (!opened) return;
    FieldReader fields(*opened);
    const std::uint64_t original_id = fields.number();
    const ByteView ouid = fields.view();
    std::optional<Attributes> object = Attributes::decode(to_secret(fields.rest()));
    const PartitionView::Writing state = view.write();
    const ObjectPointer& original = state->objects.find(state->objects.handle_of(original_id)).object;
    if (original_id != 0 && !(original && same_bytes(original->attributes().bytes(CKA_OUID), ouid))) return;
    if (object && state->objects.is_free(handle))
        state->objects.put(handle, {std::make_shared<Object>(std::move(*object)), 0, caller.session, original_id});
}

bool adopt_stored_object(PartitionView& view, CK_OBJECT_HANDLE handle, std::uint64_t stored_id, ByteView ouid) {
    const PartitionView::Writing state = view.write();
    const CK_OBJECT_HANDLE present = state->objects.handle_of(stored_id);
    const ObjectTable::Entry found = state->objects.find(present);
    if (found.object && !same_bytes(found.object->attributes().bytes(CKA_OUID), ouid)) return false;
    if (found.object && state->objects.is_free(handle)) state->objects.move(present, handle);
    return true;
}

} // namespace clhsm::emulator
