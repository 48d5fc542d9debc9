// Signing the unit's own messages.
#include "cli/access/library_call.h"
#include "cli/access/token_uri.h"
#include "cli/commands/v2x/roadside_unit.h"
#include "cli/key_files/key_file.h"
#include "cli/output/list_filter.h"
#include "clients/rsu/format/bundles.h"
#include "clients/rsu/trust/sources.h"

namespace clhsm::cli {
namespace {

Bytes read_certificate_file(const std::string& path) {
    return read_key_file(path, [](ByteView contents) {
        const std::optional<Bytes> coer = rsu::coer_in(contents);
        if (!coer) throw std::runtime_error("this is no IEEE 1609.2 certificate in COER, hex or base64");
        const rsu::Bundle bundle(*coer);
        if (bundle.certificates.size() != 1) throw std::runtime_error("give the unit's own certificate alone");
        return to_bytes(bundle.certificates.front());
    });
}

} // namespace

ExitStatus v2x_sign(const SignOptions& options) {
    InputFile input(options.file);
    const Bytes certificate = options.certificate.empty() ? Bytes() : read_certificate_file(options.certificate);
    const TokenAddress address(options);
    const RoadsideUnit unit = open_unit(options, address.uri, address.read_pin(options));
    clhsm_rsu_identity* made = nullptr;
    if (certificate.empty()) {
        call_library(clhsm_rsu_identity_open, unit.get(), options.label.c_str(), &made);
    } else {
        call_library(clhsm_rsu_identity_new, unit.get(), certificate.data(), certificate.size(), options.label.c_str(),
                     &made);
    }
    const Handle<clhsm_rsu_identity, clhsm_rsu_identity_free> identity(made);

    clhsm_rsu_signing signing{};
    signing.size = sizeof signing;
    signing.psid = options.psid;
    signing.time = options.time;
    if (options.position) {
        signing.has_location = 1;
        signing.latitude = options.position->latitude;
        signing.longitude = options.position->longitude;
    }
    std::size_t sent = 0;
    Bytes message(CLHSM_RSU_MAX_MESSAGE);
    Transform signing_each = [&](std::span<const std::string_view> lines, const Reply& reply) {
        for (const std::string_view line : lines) {
            const std::optional<Bytes> payload = line.empty() ? std::nullopt : bytes_of_line(line);
            std::size_t size = message.size();
            if (payload) {
                signing.payload = payload->data();
                signing.payload_size = payload->size();
                signing.with_certificate = sent++ % options.certificate_every == 0 ? 1 : 0;
                call_library(clhsm_rsu_sign, made, &signing, message.data(), &size);
            }
            reply(!payload, payload ? to_hex(ByteView(message).first(size)) : "the line is not hex");
        }
    };
    return filter_list(input, [&] { return signing_each; }, {.needs_order = true}) == 0 ? all_good : some_refused;
}

} // namespace clhsm::cli
