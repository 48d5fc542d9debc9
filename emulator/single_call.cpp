#include "emulator/single_call.h"

namespace clhsm::emulator {
namespace {

// More than any operation admits, so that the operation's own limit is the one that callers meet.
constexpr std::size_t max_gathered_size = std::size_t{2} << 20;

} // namespace

SingleCall::SingleCall(Use use, Task task) : use_(use), task_(std::move(task)) {
    if (task_.prehash) hasher_.emplace(*task_.prehash);
}

CK_RV SingleCall::code_of(host::Status status) const {
    return status_codes(use_, task_).at(static_cast<std::size_t>(status));
}

void SingleCall::update(ByteView part) {
    has_parts_ = true;
    if (hasher_) {
        hasher_->update(part);
    } else {
        require(part.size() <= max_gathered_size - gathered_.size(), code_of(host::Status::bad_length),
                "the data is too long");
        append(gathered_, part);
    }
}

ByteView SingleCall::unhashed(std::optional<ByteView> whole) const {
    require(!whole || !has_parts_, CKR_OPERATION_ACTIVE,
            "an operation that has taken parts must end with its Final call");
    return whole.value_or(gathered_);
}

std::size_t SingleCall::output_size(std::optional<ByteView> whole) const {
    const ByteView data = unhashed(whole);
    const host::Admission admission = hasher_ ? task_.on_digest->admit({}) : task_.operation->admit({data});
    if (admission.status != host::Status::ok)
        throw Error(code_of(admission.status), "the data has the wrong length or form");
    return admission.output_size;
}

CK_RV SingleCall::finish(host::Engine& engine, std::optional<ByteView> whole, ByteView signature, ByteSpan output) {
    ByteView data = unhashed(whole);
    const host::Operation* operation = task_.operation.get();
    Bytes digest;
    if (hasher_) {
        digest = hasher_->update(data).finish();
        data = digest;
        operation = task_.on_digest.get();
    } else if (task_.shortcut && task_.shortcut_applies(data)) {
        operation = task_.shortcut.get();
    }
    const host::Inputs inputs =
        use_ == Use::verify ? host::Inputs{task_.verifying_key->public_value(), data, signature} : host::Inputs{data};
    return code_of(engine.run_one(*operation, inputs, output));
}

} // namespace clhsm::emulator
