#include "cli/commands/v2x/options.h"

#include "cli/input/iso_time.h"
#include "clients/rsu/format/times.h"
#include "support/command_line.h"

namespace clhsm::cli {
namespace {

void add_sources(CLI::App& verb, const std::string& name, clhsm_rsu_role role, UnitOptions& options,
                 const std::string& help) {
    const auto store = [&options, role](const std::vector<std::string>& paths) {
        for (const std::string& path : paths) options.sources.emplace_back(role, path == "-" ? "/dev/stdin" : path);
    };
    verb.add_option_function<std::vector<std::string>>(name, store, help + "; may be repeated")
        ->type_name("PATH")
        ->allow_extra_args(false);
}

// What `parse` throws becomes a complaint about the option.
CLI::Option* add_parsed(CLI::App& verb, const std::string& name, const std::string& type, const std::string& help,
                        const std::function<void(std::string_view)>& parse) {
    const auto store = [name, parse](const std::string& text) {
        try {
            parse(trim(text));
        } catch (const std::runtime_error& error) {
            throw CLI::ValidationError(name, error.what());
        }
    };
    return verb.add_option_function<std::string>(name, store, help)->type_name(type);
}

CLI::Option* add_position(CLI::App& verb, UnitOptions& options, const std::string& help) {
    return add_parsed(verb, "--position", "LATITUDE,LONGITUDE", help, [&options](std::string_view text) {
        const auto angle = [](std::string_view digits, double most) {
            double degrees = NAN;
            const char* end = digits.data() + digits.size();
            if (std::from_chars(digits.data(), end, degrees, std::chars_format::fixed).ptr != end ||
                !(std::abs(degrees) <= most))
                throw std::runtime_error("needs degrees north and east, such as 42.3314,-83.0458");
            return static_cast<std::int32_t>(std::lround(1e7 * (degrees == -180 ? 180 : degrees)));
        };
        options.position = {angle(trim(take_until(text, ',')), 90), angle(trim(text), 180)};
    });
}

void add_place(CLI::App& verb, UnitOptions& options) {
    CLI::Option* position = add_position(verb, options, "Where the unit is, in degrees");
    CLI::Option* distance =
        add_number(verb, "--distance", options.max_distance, 1, 1000000, "The metres that a message may be from there");
    const auto store = [&options](std::string_view text) {
        for (std::uint16_t& part : options.region_code) {
            const std::size_t number = parse_number(take_until(text, '/')).value_or(0);
            if (number == 0 || number > UINT16_MAX) break;
            part = static_cast<std::uint16_t>(number);
            if (text.empty()) return;
        }
        throw std::runtime_error("needs a UN M49 number, such as 840, or 840/26 for a region of that country");
    };
    add_parsed(verb, "--country", "N[/REGION[/SUBREGION]]", "The one in which all within that distance lies", store)
        ->needs(distance->needs(position));
    add_sources(verb, "--borders", CLHSM_RSU_BORDERS, options, "GeoJSON with the borders of identified regions");
}

void add_live_input(CLI::App& verb, VerifyOptions& options, CLI::Option* file) {
    CLI::Option* udp = verb.add_option("--udp", options.udp_address,
                                       "Take a message from each datagram; the host's default is 127.0.0.1")
                           ->type_name("[HOST:]PORT")
                           ->excludes(file);
    verb.add_option("--interface", options.interface, "Take frames from this network interface")
        ->type_name("NAME")
        ->excludes(file, udp);
    add_number(verb, "--count", options.count, 1, SIZE_MAX - 1, "With either of those, stop after so many messages");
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
    add_sources(verb, "--trust", CLHSM_RSU_ANCHORS, options,
                "Certificates to trust, a trust list, a chain file or a folder");
    add_sources(verb, "--authority", CLHSM_RSU_AUTHORITIES, options, "Certificates that must lead to a trusted one");
}

} // namespace

void VerifyOptions::add_to(CLI::App& verb) {
    add_trust(verb, *this);
    add_sources(verb, "--revoked", CLHSM_RSU_REVOCATIONS, *this, "A CRL, certificates' ids in hex, or a folder");
    add_parsed(verb, "--grace", "SECONDS", "How long a list may be overdue, or `any`; the default is 0",
               [this](std::string_view text) { grace_us = microseconds_in(text); });
    add_place(verb, *this);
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
    verb.add_option_function<std::vector<std::string>>("--profile", store,
                                                       "Change a service's age and ahead, in seconds, its undated, "
                                                       "until-expiry and repeats, to yes or no, and its "
                                                       "form, to any, etsi, cam or denm; may be repeated")
        ->type_name("PSID:RULE=VALUE,...")
        ->allow_extra_args(false);
    add_number(verb, "--signers", max_signers, 1, std::size_t{1} << 26,
               "Certificates to remember; the default is 65536");
    verb.add_flag("--why", says_why, "Say which check refused a message, and name the certificate or list");
    verb.add_flag("--summary", sums_up, "Count the verdicts on standard error, as is always done for live input");
    add_live_input(verb, *this,
                   verb.add_option("FILE", file, "Lines of hex, pcap or pcapng; the default is standard input"));
}

void SignOptions::add_to(CLI::App& verb) {
    verb.add_option("--label", label, "The installed certificates or, with --certificate, its private key")->required();
    verb.add_option("FILE", file, "A payload in hex on each line; the default is standard input");
    verb.add_option("--certificate", certificate, "The unit's own, in COER or hex")->type_name("FILE");
    add_position(verb, *this, "The messages' location, in degrees");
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

void InstallOptions::add_to(CLI::App& verb) {
    verb.add_option("FILE", files, "Certificate responses, certificates, or folders of them")->required();
    verb.add_option("--label", label, "What to store the certificates under")->required();
    verb.add_option("--key", key, "The private key of the request, or its caterpillar key")->required();
    verb.add_option("--expansion-key", expansion_key,
                    "Its AES key, if the files are named by their i and j in hex, as 1F4_0");
    CLI::Option* encryption =
        verb.add_option("--encryption-key", encryption_key, "The private key that opens the responses");
    verb.add_option("--encryption-expansion-key", encryption_expansion_key, "Its AES key")->needs(encryption);
    add_trust(verb, *this);
}

void GenerateOptions::add_to(CLI::App& verb) {
    using traffic::Curve;
    verb.add_option("FOLDER", folder, "Gets the certificates, the lists and the traffic's verdicts.txt")->required();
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
    add_number(verb, "--revoked", traffic.revoked, 0, 400000, "With --implicit, the vehicles that the CRL revokes");
    add_number(verb, "--crl-entries", crl_entries, 0, 400000, "Fill the CRL with others, up to so many entries");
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
