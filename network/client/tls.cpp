#include "network/client/tls.h"

#include <grpc/support/log.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/tls_credentials_options.h>
#include <grpcpp/version_info.h>

// Current releases of gRPC prefer a provider of certificates that Debian's does not have yet.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace clhsm::remote {
namespace {

namespace tls = grpc::experimental;

// It runs after TLS has checked the authority's signature, and before anything is sent.
class MemberVerifier final : public tls::ExternalCertificateVerifier {
public:
    explicit MemberVerifier(std::shared_ptr<Notices> notices) : notices_(std::move(notices)) {}

    bool Verify(tls::TlsCustomVerificationCheckRequest* request, std::function<void(grpc::Status)> /*later*/,
                grpc::Status* verdict) override {
        const std::vector<grpc::string_ref> names = request->dns_names();
        const grpc::string_ref certificate = request->peer_cert();
        const char* fault = std::find(names.begin(), names.end(), network::member_host_name) == names.end()
                                ? "its certificate is not a member's"
                            : !notices_->admit(network::fingerprint_of({certificate.data(), certificate.size()}))
                                ? "its certificate has been revoked"
                                : nullptr;
        *verdict = fault == nullptr ? grpc::Status::OK : grpc::Status(grpc::UNAUTHENTICATED, fault);
        return true;
    }
    void Cancel(tls::TlsCustomVerificationCheckRequest* /*request*/) override {}

private:
    std::shared_ptr<Notices> notices_;
};

// Older releases of gRPC call it an error when a handshake is given up, as happens at any C_Finalize.
void quieten_handshakes() {
#if GRPC_CPP_VERSION_MAJOR * 1000 + GRPC_CPP_VERSION_MINOR < 1065
    gpr_set_log_function([](gpr_log_func_args* line) {
        if (std::string_view(line->message).find("cancel_check_peer") == std::string_view::npos)
            static_cast<void>(std::fprintf(stderr, "gRPC: %s\n", line->message));
    });
#endif
}

} // namespace

std::shared_ptr<grpc::ChannelCredentials> credentials_for(const network::Credentials& own,
                                                          const std::shared_ptr<Notices>& notices) {
    quieten_handshakes();
    tls::TlsChannelCredentialsOptions options;
    options.set_certificate_provider(std::make_shared<tls::StaticDataCertificateProvider>(
        own.authority, std::vector<tls::IdentityKeyCertPair>{{own.key, own.certificate}}));
    options.watch_root_certs();
    options.watch_identity_key_cert_pairs();
    options.set_certificate_verifier(tls::ExternalCertificateVerifier::Create<MemberVerifier>(notices));
    options.set_check_call_host(false);
    return tls::TlsCredentials(options);
}

} // namespace clhsm::remote
