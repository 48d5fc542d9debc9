// The verbs that compute: on devices' self-tests, SUCIs, vehicles' messages and packets.
#include "cli/command_line/command_line.h"
#include "cli/commands/devices/devices.h"
#include "cli/commands/pdcp/options.h"
#include "cli/commands/suci.h"
#include "cli/commands/v2x/options.h"
#include "clients/suci/identifiers.h"

namespace clhsm::cli {
namespace {

void add_suci_verbs(CommandLine& line, CLI::App& suci) {
    const char* list = "A list, a log, or CSV with a header; the default is standard input";
    const Verb decrypt = line.add(suci, "decrypt", "Turn SUCIs into SUPIs", suci_decrypt);
    add_token(decrypt.app, decrypt.options);
    add_number(decrypt.app, "--mnc-digits", decrypt.options.mnc_digits, 2, 3,
               "For IMSIs in NAI form, which pads the MNC");
    decrypt.app.add_option("FILE", decrypt.options.file, list);

    const auto [encrypt, options] =
        line.add(suci, "encrypt", "Turn SUPIs into SUCIs; --hn-id 0 gives the null scheme", suci_encrypt);
    add_user(encrypt, options);
    add_key_id(encrypt, options.key_id)->required();
    encrypt.add_option("--label", options.label, "Pick among keys that share the id");
    add_number(encrypt, "--mnc-digits", options.mnc_digits, 2, 3, "The length of an IMSI's MNC: 2 or 3");
    encrypt.add_option("--routing-indicator", options.routing_indicator, "1 to 4 digits; the default is 0")
        ->check(
            [](const std::string& text) { return client::is_routing_indicator(text) ? "" : "needs 1 to 4 digits"; });
    encrypt.add_option("FILE", options.file, list);
}

void add_v2x_verbs(CommandLine& line, CLI::App& v2x) {
    const Verb verify = line.add(v2x, "verify", "Print valid, or invalid and a reason, for each message", v2x_verify);
    add_token(verify.app, verify.options);
    add_json(verify.app, verify.options.json);
    verify.options.add_to(verify.app);

    const Verb sign = line.add(v2x, "sign", "Sign payloads with a key in the module", v2x_sign);
    add_token(sign.app, sign.options);
    sign.options.add_to(sign.app);

    const Verb install =
        line.add(v2x, "install", "Store the unit's certificates, and work out their keys", v2x_install);
    add_token(install.app, install.options);
    install.options.add_to(install.app);

    const Verb show =
        line.add(v2x, "show", "Print a certificate, a list or messages, without verifying them", v2x_show);
    add_json(show.app, show.options.json);
    show.app.add_option("FILE", show.options.file, "COER, hex, base64 or a capture; the default is standard input");

    const Verb generate = line.add(v2x, "generate", "Make a test PKI, and print its vehicles' traffic", v2x_generate);
    add_user(generate.app, generate.options);
    generate.options.add_to(generate.app);
}

} // namespace

void add_device_verbs(CommandLine& line) {
    const Verb list =
        line.add(line.root(), "devices", "List back ends and devices, with their self-test results", devices);
    add_json(list.app, list.options.json);
    const Verb tuning = line.add(line.root(), "tune", "Find and remember each device's fastest settings", tune);
    const Verb testing = line.add(line.root(), "selftest", "Check every device in full", selftest);
    const Verb reporting = line.add(line.root(), "report", "Check, tune and time each GPU, for a bug report", report);
    for (const auto& [verb, options] : {tuning, testing}) add_json(verb, options.json);
    for (const auto& [verb, options] : {tuning, testing, reporting}) {
        verb.add_option("--device", options.device, "Only this kind or index from `clhsm devices`");
        verb.add_option("--operation", options.operation, "Only those whose names start so, such as suci or mldsa87");
    }
}

void add_work_verbs(CommandLine& line) {
    add_suci_verbs(line, line.add_group("suci", "De-conceal and conceal lists of identifiers"));
    add_v2x_verbs(line, line.add_group("v2x", "Verify and sign vehicles' messages (IEEE 1609.2)"));
    const Verb cipher =
        line.add(line.root(), "pdcp", "Cipher packets, or take their MACs, a line of hex for each", pdcp);
    cipher.options.add_to(cipher.app);
    cipher.app.add_option("FILE", cipher.options.file, "The default is standard input");
}

} // namespace clhsm::cli
