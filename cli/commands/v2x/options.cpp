#include "cli/commands/v2x/options.h"

#include "cli/input/iso_time.h"
#include "clients/rsu/times.h"
#include "support/command_line.h"

namespace clhsm::cli {
namespace {

void add_files(CLI::App& verb, const std::string& name, std::vector<std::string>& target, const std::string& help) {
    verb.add_option(name, target, help + "; may be repeated")->type_name("FILE")->allow_extra_args(false);
}

template <class Value>
void add_choice(CLI::App& verb, const std::string& name, Value& target, const std::map<std::string, Value>& values,
                const std::string& help) {
    const auto store = [&target, values](const std::string& word) { target = values.at(word); };
    verb.add_option_function<std::string>(name, store, help)->transform(CLI::IsMember(values, CLI::ignore_case));
}

// It takes the word `capture` too, if there is a place to note that.
void add_time(CLI::App& verb, std::int64_t& time, const std::string& help, bool* is_at_capture_time = nullptr) {
    const auto store = [&time, is_at_capture_time](const std::string& text) {
        if (is_at_capture_time != nullptr && text == "capture") {
            *is_at_capture_time = true;
            return;
        }
        constexpr std::int64_t start_of_2139 = 5333126400 * rsu::microseconds_per_second; // a Time32 ends in 2140
        time = parse_iso_time(trim(text)).value_or(0);
        if (time < rsu::start_of_2004 || time >= start_of_2139)
            throw CLI::ValidationError("--at", "needs a time from 2004 to 2138, such as 2019-11-21T13:27:55Z");
    };
    verb.add_option_function<std::string>("--at", store, help + "; the default is now")->type_name("ISO-TIME");
}

void add_trust(CLI::App& verb, UnitOptions& options) {
    add_files(verb, "--trust", options.anchors, "Certificates to trust, in COER or hex");
    add_files(verb, "--authority", options.authorities, "Certificates that must lead to one of those");
}

} // namespace

void VerifyOptions::add_to(CLI::App& verb) {
    add_trust(verb, *this);
    add_files(verb, "--revoked", revoked, "Ids of revoked certificates, one in hex on each line");
    add_time(verb, time, "The time to check at, or `capture` for each frame's own", &is_at_capture_time);
    verb.add_flag("--signature-only", is_signature_only,
                  "Check against the signer's certificate alone: no chain, no clock, no replays");
    add_number(verb, "--max-age", max_age_seconds, 1, UINT32_MAX,
               "Seconds that any service's messages may be old, or ahead; the default is each one's own profile");
    const auto store = [this](const std::vector<std::string>& texts) {
        try {
            for (const std::string& text : texts) profiles.emplace_back(text);
        } catch (const std::runtime_error& error) {
            throw CLI::ValidationError("--profile", error.what());
        }
    };
    verb.add_option_function<std::vector<std::string>>(
            "--profile", store,
            "Change a service's age and ahead, in seconds, and its undated, until-expiry and repeats, to yes or no; "
            "may be repeated")
        ->type_name("PSID:RULE=VALUE,...")
        ->allow_extra_args(false);
    add_number(verb, "--signers", max_signers, 1, std::size_t{1} << 26,
               "Certificates to remember; the default is 65536");
    verb.add_flag("--why", says_why, "Say which check refused a message");
    verb.add_option("FILE", file, "Lines of hex, pcap or pcapng; the default is standard input");
}

void SignOptions::add_to(CLI::App& verb) {
    verb.add_option("--label", label, "The private key")->required();
    verb.add_option("FILE", file, "A payload in hex on each line; the default is standard input");
    verb.add_option("--certificate", certificate, "The unit's own, in COER or hex")->type_name("FILE")->required();
    const auto store = [this](const std::string& text) {
        const std::optional<std::uint32_t> number = parse_psid(text);
        if (!number) throw CLI::ValidationError("--psid", "needs a number, such as 130 or 0x82");
        psid = *number;
    };
    verb.add_option_function<std::string>("--psid", store, "The application that the messages are for")
        ->type_name("N")
        ->required();
    add_number(verb, "--certificate-every", certificate_every, 1, 1000000,
               "Name the signer by digest in between; the default is 1");
    add_time(verb, time, "The messages' time");
    add_trust(verb, *this);
}

void GenerateOptions::add_to(CLI::App& verb) {
    using traffic::Curve;
    verb.add_option("FOLDER", folder, "Gets root.cert, authority.cert and the traffic's verdicts.txt")->required();
    add_number(verb, "--vehicles", traffic.vehicles, 1, 1000000, "Each sends at 10 Hz; the default is 50");
    add_number(verb, "--seconds", seconds, 1, 86400, "The default is 10");
    add_number(verb, "--pseudonym-seconds", traffic.pseudonym_seconds, 1, 86400,
               "How long one lasts; the default is 60");
    const auto store = [this](double percent) {
        if (!(percent >= 0 && percent <= 100))
            throw CLI::ValidationError("--forgeries", "needs a number from 0 to 100");
        traffic.forged_share = percent / 100;
    };
    verb.add_option_function<double>("--forgeries", store, "Their share of the messages; the default is 1")
        ->type_name("PERCENT");
    verb.add_flag("--implicit", traffic.is_implicit,
                  "Implicit certificates and basic safety messages, as in North America");
    add_choice(verb, "--curve", traffic.curve,
               {{"P-256", Curve::p256},
                {"P-384", Curve::p384},
                {"brainpoolP256r1", Curve::brainpool256},
                {"brainpoolP384r1", Curve::brainpool384}},
               "The default is P-256");
    add_choice(verb, "--format", traffic.framing,
               {{"hex", CLHSM_RSU_BARE},
                {"geonetworking", CLHSM_RSU_GEONETWORKING},
                {"wsmp", CLHSM_RSU_WSMP},
                {"pcap", CLHSM_RSU_ETHERNET}},
               "Lines of hex, bare or behind a header, or a capture; the default is hex");
    add_time(verb, time, "When the traffic starts");
    verb.add_option("--label", label,
                    "Also write unit.cert, for this key in the module; with --implicit, store a new key for it");
}

} // namespace clhsm::cli
