// The embedded functions with their C signatures, on the HSM that C_Initialize has set up.
#include "pkcs11/batch_arguments.h"
#include "pkcs11/embedded/functions.h"
#include "pkcs11/module/lifecycle.h"

namespace clhsm::pkcs11 {
namespace {

using embedded::BatchArgument;
using embedded::Context;

template <class Argument>
const Argument& decoded(const Argument& argument) {
    return argument; // NOLINT(bugprone-return-const-ref-from-parameter): it is used within the same expression
}

embedded::MechanismArgument decoded_mechanism(const CK_MECHANISM* mechanism) {
    if (mechanism == nullptr) return std::nullopt;
    return embedded::MechanismArgument(std::in_place, *mechanism, module_dialect());
}

embedded::MechanismArgument decoded(CK_MECHANISM* mechanism) { return decoded_mechanism(mechanism); }

BatchArgument decoded(const CLHSM_BATCH* batch) {
    const CLHSM_BATCH& request = read_request(batch);
    return {request, decoded_mechanism(request.pMechanism)};
}

template <auto function, class... Parameters>
CK_RV in_process(Parameters... arguments) {
    return guarded([&] {
        const std::shared_ptr<emulator::Hsm> hsm = current_hsm();
        const host::ErrorQueueScope errors;
        return function(Context{*hsm, module_dialect()}, decoded(arguments)...);
    });
}

template <auto function, class... Rest>
CK_RV with_statuses(CK_SESSION_HANDLE handle, const CLHSM_BATCH* batch, Rest... rest) {
    return fail_items_unless_ok(in_process<function>(handle, batch, rest...), batch);
}

CK_RV complete_batches(const Context& context, CK_SESSION_HANDLE handle, CLHSM_COMPLETION* output, CK_ULONG room,
                       CK_ULONG* count) {
    return give_completions(context.hsm.session(handle)->completions(), output, room, count, remember_failure);
}

CK_RV get_descriptor(const Context& context, CK_SESSION_HANDLE handle, int* output) {
    const auto session = context.hsm.session(handle);
    int& descriptor = required(output);
    descriptor = session->completions().descriptor();
    return CKR_OK;
}

CK_RV allocate_buffer(const Context& context, CK_ULONG size, void** output) {
    void*& buffer = required(output);
    check_buffer_size(size);
    buffer = context.hsm.allocate_buffer(size);
    return CKR_OK;
}

CK_RV free_buffer(const Context& context, void* buffer) {
    context.hsm.free_buffer(buffer);
    return CKR_OK;
}

CK_RV get_device(const Context& context, CK_SESSION_HANDLE handle, const BatchArgument& given, CK_UTF8CHAR* name,
                 CK_ULONG* name_size) {
    return give_list(bytes_of(embedded::describe_devices(context, handle, given)), name, name_size);
}

constexpr CLHSM_BATCH_FUNCTIONS batches_in_process{{CLHSM_BATCH_VERSION_MAJOR, CLHSM_BATCH_VERSION_MINOR},
                                                   with_statuses<embedded::run_batch>,
                                                   in_process<allocate_buffer>,
                                                   in_process<free_buffer>,
                                                   in_process<get_device>,
                                                   last_error,
                                                   with_statuses<embedded::submit_batch>,
                                                   in_process<complete_batches>,
                                                   in_process<get_descriptor>,
                                                   in_process<embedded::warm_up>};

} // namespace

#define CLHSM_IN_PROCESS(name, count) in_process<embedded::name>,
constexpr Functions functions_in_process{CLHSM_SERVED_FUNCTIONS(CLHSM_IN_PROCESS) & batches_in_process};

} // namespace clhsm::pkcs11
