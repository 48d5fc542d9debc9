// Luna's extensions that PKCS#11's own functions cannot stand in for.
#include "network/server/functions.h"

namespace clhsm::server {
namespace {

std::vector<ByteView> passwords_of(const Request& request) {
    require_form(request.attributes().size() <= int{emulator::max_blob_passwords}, "there are too many passwords");
    std::vector<ByteView> passwords;
    for (const v1::Attribute& one : request.attributes()) passwords.push_back(bytes_of(one.value()));
    return passwords;
}

std::vector<CK_OBJECT_HANDLE> handles_of(const Request& request) {
    require_form(request.numbers().size() <= int{pkcs11::max_listed_objects}, "there are too many objects");
    return {request.numbers().begin(), request.numbers().end()};
}

CK_RV insert(const Exchange& exchange, emulator::Session& session) {
    const Request& request = exchange.request;
    exchange.application.require_memory(exchange.limits);
    std::vector<CK_OBJECT_HANDLE> handles(std::min<std::size_t>(request.room(), pkcs11::max_listed_objects));
    const std::size_t count = insert_objects(session, bytes_of(request.data()), passwords_of(request), handles);
    exchange.reply.set_size(count);
    if (count > handles.size()) return request.has_room() ? CKR_BUFFER_TOO_SMALL : CKR_OK;
    for (const CK_OBJECT_HANDLE handle : std::span(handles).first(count)) {
        exchange.reply.add_numbers(handle);
        exchange.application.describe(session.partition(), handle, exchange.reply);
    }
    return CKR_OK;
}

} // namespace

CK_RV serve_luna_function(const Exchange& exchange, emulator::Session& session) {
    const Request& request = exchange.request;
    switch (request.function()) {
    case v1::EXTRACT_OBJECTS: {
        Output output(request, exchange.reply, emulator::max_blob_size);
        return output.finish(embedded::extract_objects(exchange.context(), request.session(), handles_of(request),
                                                       {passwords_of(request), request.count()}, output.data(),
                                                       output.size()));
    }
    case v1::INSERT_OBJECTS: return insert(exchange, session);
    case v1::DESTROY_OBJECTS:
        session.partition().objects().destroy(session.caller(), handles_of(request));
        return CKR_OK;
    default: {
        CK_ULONG seconds = 0;
        const CK_RV code = embedded::CA_GetTime(exchange.context(), request.session(), &seconds);
        exchange.reply.set_size(seconds);
        return code;
    }
    }
}

} // namespace clhsm::server
