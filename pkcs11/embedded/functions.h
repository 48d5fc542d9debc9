// PKCS#11's functions on an HSM in this process. The module and clhsmd both call them, on any thread. They throw where
// the C functions return a failure.
#pragma once

#include "emulator/hsm.h"
#include "pkcs11/arguments.h"
#include "pkcs11/functions.h"

namespace clhsm::pkcs11::embedded {

// Whom a call is for.
struct Context {
    emulator::Hsm& hsm;
    const emulator::Dialect& dialect;
};

// Nothing stands for NULL.
using MechanismArgument = std::optional<emulator::GivenMechanism>;

// A function takes the context and then its C arguments, with a mechanism decoded.
template <class Parameter>
using Decoded = std::conditional_t<std::is_same_v<Parameter, CK_MECHANISM*>, const MechanismArgument&, Parameter>;
template <class Function>
struct WithContext;
template <class... Parameters>
struct WithContext<CK_RV(Parameters...)> {
    using Type = CK_RV(const Context&, Decoded<Parameters>...);
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name
#define CLHSM_EMBEDDED_DECLARATION(name, count) WithContext<decltype(prototypes::name)>::Type name;
CLHSM_SERVED_FUNCTIONS(CLHSM_EMBEDDED_DECLARATION)

// Its `pMechanism` is not looked at.
struct BatchArgument {
    const CLHSM_BATCH& request; // which read_request has checked
    MechanismArgument mechanism;
};

// These are clhsm/batch.h's. A batch that uses no stored key may have CK_INVALID_HANDLE for its session.
CK_RV run_batch(const Context& context, CK_SESSION_HANDLE handle, const BatchArgument& given);
CK_RV submit_batch(const Context& context, CK_SESSION_HANDLE handle, const BatchArgument& given, void* tag);
CK_RV warm_up(const Context& context, CK_SESSION_HANDLE handle, const BatchArgument& given);
std::string describe_devices(const Context& context, CK_SESSION_HANDLE handle, const BatchArgument& given);

Attributes read_template(const Context& context, const CK_ATTRIBUTE* attributes, CK_ULONG count);

// The Luna firmware whose behaviour the module follows, which Luna's clients check before they use a feature.
constexpr std::array<CK_BYTE, 3> firmware{7, 7, 2};

} // namespace clhsm::pkcs11::embedded
