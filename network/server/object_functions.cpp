// Creating, wrapping, reading, changing and finding objects.
#include "emulator/objects/rules.h"
#include "network/server/functions.h"

namespace clhsm::server {
namespace {

// No wrapped key and no ciphertext is longer.
constexpr std::size_t longest_wrapping = 2 * emulator::max_value_size;

CK_RV get_attributes(const Request& request, const emulator::Attributes& object, Reply& reply) {
    const std::set<CK_ATTRIBUTE_TYPE> wanted(request.numbers().begin(), request.numbers().end());
    emulator::Attributes::Builder values;
    for (const CK_ATTRIBUTE_TYPE type : wanted) {
        if (is_hidden(object, type)) {
            reply.add_numbers(type);
        } else if (const std::optional<ByteView> value = object.find(type)) {
            values.add(type, *value);
        }
    }
    reply.mutable_data()->assign(text_of(std::move(values).finish().encoded()));
    return CKR_OK;
}

// Those that make objects put their handles in `made`.
CK_RV make(const embedded::Context& context, const Request& request, Template& wanted,
           std::array<CK_OBJECT_HANDLE, 2>& made, Reply& reply) {
    const CK_SESSION_HANDLE session = request.session();
    const CK_OBJECT_HANDLE key = request.object();
    const embedded::MechanismArgument mechanism = mechanism_of(request);
    CK_BYTE* const data = start_of(request.data());
    const CK_ULONG size = request.data().size();
    switch (request.function()) {
    case v1::CREATE_OBJECT:
        return embedded::C_CreateObject(context, session, wanted.data(), wanted.size(), made.data());
    case v1::COPY_OBJECT:
        return embedded::C_CopyObject(context, session, key, wanted.data(), wanted.size(), made.data());
    case v1::GENERATE_KEY:
        return embedded::C_GenerateKey(context, session, mechanism, wanted.data(), wanted.size(), made.data());
    case v1::GENERATE_KEY_PAIR: {
        Template second(request.private_attributes());
        return embedded::C_GenerateKeyPair(context, session, mechanism, wanted.data(), wanted.size(), second.data(),
                                           second.size(), &made.front(), &made.back());
    }
    case v1::DERIVE_KEY:
        return embedded::C_DeriveKey(context, session, mechanism, key, wanted.data(), wanted.size(), made.data());
    case v1::UNWRAP_KEY:
        return embedded::C_UnwrapKey(context, session, mechanism, key, data, size, wanted.data(), wanted.size(),
                                     made.data());
    case v1::ENCAPSULATE_KEY: {
        Output output(request, reply, longest_wrapping);
        return output.finish(embedded::C_EncapsulateKey(context, session, mechanism, key, wanted.data(), wanted.size(),
                                                        output.data(), output.size(), made.data()));
    }
    default:
        return embedded::C_DecapsulateKey(context, session, mechanism, key, wanted.data(), wanted.size(), data, size,
                                          made.data());
    }
}

} // namespace

CK_RV serve_object_function(const Exchange& exchange, emulator::Session& session) {
    const Request& request = exchange.request;
    Reply& reply = exchange.reply;
    const CK_OBJECT_HANDLE object = request.object();
    const embedded::Context context = exchange.context();
    Template given(request.attributes());
    switch (request.function()) {
    case v1::DESTROY_OBJECT: return embedded::C_DestroyObject(context, request.session(), object);
    case v1::GET_OBJECT_SIZE: {
        CK_ULONG size = 0;
        const CK_RV code = embedded::C_GetObjectSize(context, request.session(), object, &size);
        reply.set_size(size);
        return code;
    }
    case v1::GET_ATTRIBUTES: return get_attributes(request, session.object_to_show(object)->attributes(), reply);
    case v1::FIND_OBJECTS:
        for (const CK_OBJECT_HANDLE found :
             session.partition().objects().search(embedded::read_template(context, given.data(), given.size()))) {
            reply.add_numbers(found);
            exchange.application.describe(session.partition(), found, reply, false);
        }
        return CKR_OK;
    case v1::WRAP_KEY: {
        Output output(request, reply, longest_wrapping);
        return output.finish(embedded::C_WrapKey(context, request.session(), mechanism_of(request), object,
                                                 request.other_object(), output.data(), output.size()));
    }
    default: break;
    }

    exchange.application.require_memory(exchange.limits);
    std::array<CK_OBJECT_HANDLE, 2> made{};
    const bool is_edit = request.function() == v1::SET_ATTRIBUTES;
    const CK_RV code =
        is_edit ? embedded::C_SetAttributeValue(context, request.session(), object, given.data(), given.size())
                : make(context, request, given, made, reply);
    if (is_edit) made.front() = object;
    for (const CK_OBJECT_HANDLE handle : made) {
        if (code != CKR_OK || handle == CK_INVALID_HANDLE) continue;
        reply.add_numbers(handle);
        exchange.application.describe(session.partition(), handle, reply);
    }
    return code;
}

} // namespace clhsm::server
