// `clhsm key csr`. It signs through PKCS#11, so any client of a server can run it.
#include "cli/access/connection.h"
#include "cli/access/objects.h"
#include "cli/commands/key/key.h"
#include "cli/key_files/certificate_request.h"
#include "cli/output/list_filter.h"
#include "cli/output/pem.h"

namespace clhsm::cli {
namespace {

CK_OBJECT_HANDLE find_private_key(const client::TokenSession& session, const PickOptions& options) {
    client::Template wanted;
    for (const auto [type, value] : filter_of(options).wanted) wanted.bytes(type, value);
    const std::vector<CK_OBJECT_HANDLE> found = session.find(wanted.number(CKA_CLASS, CKO_PRIVATE_KEY));
    if (found.empty())
        throw std::runtime_error("the partition has no such private key; `clhsm key list --all` shows what it has");
    if (found.size() > 1) throw std::runtime_error("several keys match; pick one with --ouid");
    return found.front();
}

Bytes sign(const client::TokenSession& session, CK_OBJECT_HANDLE key, CK_MECHANISM_TYPE type, ByteView message) {
    const client::Module& module = session.module();
    CK_MECHANISM mechanism{type, nullptr, 0};
    module.check(module->C_SignInit(session.handle(), &mechanism, key), "sign with the key");
    Bytes signature(65536); // SLH-DSA's longest has 49,856 bytes
    CK_ULONG size = signature.size();
    module.check(
        module->C_Sign(session.handle(), client::input_pointer(message), message.size(), signature.data(), &size),
        "sign the request");
    signature.resize(size);
    return signature;
}

} // namespace

ExitStatus key_csr(const KeyRequestOptions& options) {
    filter_of(options);
    const RequestedNames names(options.subject, options.names);
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();
    const client::TokenSession& session = connection.session();
    const CK_OBJECT_HANDLE key = find_private_key(session, options);
    const Bytes request = names.request_for(
        session.read_number(key, CKA_KEY_TYPE), session.read(key, CKA_PUBLIC_KEY_INFO),
        [&](CK_MECHANISM_TYPE mechanism, ByteView message) { return sign(session, key, mechanism, message); });
    print(in_pem("CERTIFICATE REQUEST", request));
    return all_good;
}

} // namespace clhsm::cli
