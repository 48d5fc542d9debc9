// Verifying and signing vehicles' messages.
#include "cli/access/library_call.h"
#include "cli/access/token_uri.h"
#include "cli/commands/v2x/roadside_unit.h"
#include "cli/input/capture.h"
#include "cli/input/encodings.h"
#include "cli/input/pin.h"
#include "cli/output/list_filter.h"
#include "support/text.h"
#include "support/utc.h"

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <iostream>

namespace clhsm::cli {
namespace {

// `frame` is its number in a capture, or 0.
std::string json_for(const clhsm_rsu_result& result, std::size_t frame) {
    nlohmann::ordered_json object;
    if (frame != 0) object["frame"] = frame;
    object["verdict"] = clhsm_rsu_verdict_name(result.verdict);
    if (result.verdict != CLHSM_RSU_VALID) object["detail"] = result.detail;
    if (result.verdict == CLHSM_RSU_MALFORMED) return object.dump();
    object["psid"] = result.psid;
    object["signer"] = to_hex(result.signer);
    if (result.generation_time != 0) object["generated"] = utc_with_fraction(result.generation_time, 6);
    if (result.verdict != CLHSM_RSU_VALID) return object.dump();
    object["ssp"] = to_hex(ByteView(result.ssp).first(std::min<std::size_t>(result.ssp_size, sizeof result.ssp)));
    if (result.payload != nullptr)
        object[result.is_nested != 0 ? "nested" : "payload"] = to_hex({result.payload, result.payload_size});
    return object.dump();
}

std::string line_for(const clhsm_rsu_result& result, const VerifyOptions& options, std::size_t frame = 0) {
    if (options.json) return json_for(result, frame);
    if (result.verdict == CLHSM_RSU_VALID) return "valid";
    const std::string line = std::string("invalid: ") + clhsm_rsu_verdict_name(result.verdict);
    return options.says_why ? line + ": " + result.detail : line;
}

std::vector<clhsm_rsu_result> verdicts_on(clhsm_rsu* unit, std::span<const clhsm_rsu_message> messages) {
    std::vector<clhsm_rsu_result> results(messages.size());
    call_library(clhsm_rsu_verify, unit, messages.data(), messages.size(), results.data());
    return results;
}

bool verify_capture(InputFile& input, clhsm_rsu* unit, const VerifyOptions& options) {
    std::size_t frames = 0;
    std::size_t messages = 0;
    bool are_all_valid = true;
    read_capture(input, [&](std::span<clhsm_rsu_message> run) {
        for (clhsm_rsu_message& frame : run) frame.time = options.is_at_capture_time ? frame.time : options.time;
        std::string text;
        for (const clhsm_rsu_result& result : verdicts_on(unit, run)) {
            frames++;
            if (result.verdict == CLHSM_RSU_OTHER_TRAFFIC) continue;
            messages++;
            are_all_valid = are_all_valid && result.verdict == CLHSM_RSU_VALID;
            text.append(line_for(result, options, frames)).push_back('\n');
        }
        print(text);
    });
    if (messages == 0 && frames != 0) std::cerr << "clhsm: warning: no frame has GeoNetworking or WSMP in it\n";
    return are_all_valid;
}

bool verify_lines(InputFile& input, clhsm_rsu* unit, const VerifyOptions& options) {
    if (options.is_at_capture_time) throw std::runtime_error("lines of hex have no times; give --at a date and time");
    const std::string too_long = ListForm().line_is_too_long();
    Transform verifying = [&](std::span<const std::string_view> lines, const Reply& reply) {
        std::vector<std::optional<Bytes>> decoded(lines.size());
        std::vector<clhsm_rsu_message> messages(lines.size());
        for (std::size_t i = 0; i < lines.size(); i++) {
            if (const std::optional<Bytes>& bytes = decoded[i] = bytes_of_line(lines[i]))
                messages[i] = {bytes->data(), bytes->size(), options.time, CLHSM_RSU_ANY_HEADER};
        }
        std::vector<clhsm_rsu_result> results = verdicts_on(unit, messages);
        for (std::size_t i = 0; i < lines.size(); i++) {
            if (!decoded[i]) results[i].detail = "the line is not hex";
            if (lines[i].empty()) results[i].detail = too_long.c_str();
            reply(results[i].verdict != CLHSM_RSU_VALID, line_for(results[i], options));
        }
    };
    return filter_list(input, [&] { return verifying; }, {.needs_order = true, .words_own_refusals = true}) == 0;
}

} // namespace

ExitStatus v2x_verify(const VerifyOptions& options) {
    InputFile input(options.file);
    // Only another module may need a token and its PIN.
    const std::string uri = options.uri.empty() ? "" : TokenAddress(options).uri;
    const RoadsideUnit unit = open_unit(
        options, uri, options.pin_file.empty() ? std::nullopt : std::optional(read_pin(user_pin, options.pin_file)));
    const auto verify = is_capture(input) ? verify_capture : verify_lines;
    const bool are_all_valid = verify(input, unit.get(), options);
    if (!are_all_valid && options.anchors.empty() && !options.is_signature_only && isatty(STDERR_FILENO) == 1)
        std::cerr << "clhsm: no message can be valid without --trust or --signature-only\n";
    return are_all_valid ? all_good : some_refused;
}

ExitStatus v2x_sign(const SignOptions& options) {
    InputFile input(options.file);
    const Bytes certificate = read_certificates(options.certificate);
    const TokenAddress address(options);
    const RoadsideUnit unit = open_unit(options, address.uri, address.read_pin(options));
    clhsm_rsu_identity* made = nullptr;
    call_library(clhsm_rsu_identity_new, unit.get(), certificate.data(), certificate.size(), options.label.c_str(),
                 &made);
    const Handle<clhsm_rsu_identity, clhsm_rsu_identity_free> identity(made);

    clhsm_rsu_signing signing{};
    signing.size = sizeof signing;
    signing.psid = options.psid;
    signing.time = options.time;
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
