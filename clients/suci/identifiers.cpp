#include "clients/suci/identifiers.h"

#include "support/text.h"
#include "support/unicode.h"

#include <array>

namespace clhsm::client {
namespace {

constexpr std::array<std::string_view, 4> supi_prefixes{"imsi-", "nai-", "gli-", "gci-"};
constexpr std::size_t max_imsi_digits = 15;
constexpr std::size_t max_realm_size = 253;
constexpr std::uint8_t filler = 0xf;

void require(bool condition, const char* reason, clhsm_sidf_status status = CLHSM_SIDF_MALFORMED) {
    if (!condition) throw Refusal(reason, status);
}

bool is_digits(std::string_view text, std::size_t least, std::size_t most) {
    return text.size() >= least && text.size() <= most &&
           std::all_of(text.begin(), text.end(), [](char c) { return c >= '0' && c <= '9'; });
}

// One side of an NAI's @. A subscriber chooses what is concealed, so this is what keeps it to one word of text.
bool is_name(std::string_view text) {
    return !text.empty() && text.find_first_of("@ ") == std::string_view::npos && is_printable_utf8(text);
}

// Removes a prefix in either case.
bool skip(std::string_view& text, std::string_view prefix) {
    const bool found = text.size() >= prefix.size() && strncasecmp(text.data(), prefix.data(), prefix.size()) == 0;
    if (found) text.remove_prefix(prefix.size());
    return found;
}

// Some cores and analysers print BCD digits with the fillers that follow them.
std::string_view without_fillers(std::string_view digits, std::size_t most) {
    for (; most > 0 && !digits.empty() && (digits.back() | 0x20) == 'f'; most--) digits.remove_suffix(1);
    return digits;
}

HomeNetwork realm_of(SupiType type, std::string_view realm) {
    require(is_name(realm) && realm.size() <= max_realm_size && std::ranges::all_of(realm, may_be_in_realm),
            "the realm is missing or malformed");
    return {type, std::string(realm)};
}

HomeNetwork plmn_of(std::string_view mcc, std::string_view mnc) {
    if (mnc.size() == 3) mnc = without_fillers(mnc, 1);
    require(is_digits(mcc, 3, 3) && is_digits(mnc, 2, 3), "the MCC needs 3 digits, and the MNC 2 or 3");
    return {SupiType::imsi, std::string(mcc).append("-").append(mnc)};
}

// 5gc.mnc<MNC>.mcc<MCC>.3gppnetwork.org, perhaps with nid<NID> before the MNC (TS 23.003 section 28.2).
HomeNetwork plmn_of_realm(std::string_view realm, std::size_t mnc_digits) {
    const char* form = "an IMSI's realm needs the form 5gc.mncMNC.mccMCC.3gppnetwork.org";
    const std::size_t at = realm.rfind('.', realm.size() - std::min(realm.size(), sizeof ".mcc000.3gppnetwork.org"));
    require(is_name(realm) && realm.size() <= max_realm_size && at != std::string_view::npos, form);
    realm.remove_prefix(at);
    require(skip(realm, ".mnc"), form);
    const std::string_view mnc = take_until(realm, '.');
    require(skip(realm, "mcc"), form);
    const std::string_view mcc = take_until(realm, '.');
    require(skip(realm, "3gppnetwork.org") && realm.empty(), form);

    const bool may_be_padded = mnc.size() == 3 && mnc.front() == '0';
    HomeNetwork home = plmn_of(mcc, mnc.substr(may_be_padded && mnc_digits == 2 ? 1 : 0));
    home.mnc_may_be_padded = may_be_padded && mnc_digits == 0;
    return home;
}

Supi checked(Supi supi) {
    if (supi.home.type != SupiType::imsi) {
        require(is_name(supi.subscriber), "not a user name: it needs printable UTF-8 with no space or @",
                CLHSM_SIDF_BAD_IDENTITY);
        return supi;
    }
    const auto room = [&] { return max_imsi_digits + 1 - supi.home.name.size(); };
    // Only an MSIN that leaves no room for a third digit shows that the MNC was padded.
    const bool shows_padding = supi.home.mnc_may_be_padded && supi.subscriber.size() > room();
    if (shows_padding) supi.home.name.erase(4, 1);
    require(is_digits(supi.subscriber, 1, room()),
            "not an MSIN: it needs decimal digits, at most 15 with the MCC and MNC", CLHSM_SIDF_BAD_IDENTITY);
    require(!supi.home.mnc_may_be_padded || shows_padding,
            "ambiguous MNC: an NAI's realm pads it to three digits, and this MSIN fits with two or three; give "
            "--mnc-digits, or x-mnc-digits in the URI",
            CLHSM_SIDF_AMBIGUOUS_MNC);
    return supi;
}

// Low nibble first, up to `fillers` of which may follow the digits. Any other nibble above 9 gives no digit.
std::string digits_of(ByteView packed, std::size_t fillers) {
    std::string digits;
    for (const std::uint8_t pair : packed) {
        digits += static_cast<char>('0' + (pair & 15));
        digits += static_cast<char>('0' + (pair >> 4));
    }
    for (; fillers > 0 && digits.ends_with('0' + filler); fillers--) digits.pop_back();
    return digits;
}

void read_routing_and_scheme(Suci& suci, std::string_view routing, std::string_view scheme) {
    if (routing.size() <= 4) routing = without_fillers(routing, 4);
    // Some UEs leave it blank, where the standard has a 0.
    suci.routing_indicator = routing.empty() ? "0" : routing;
    require(is_routing_indicator(suci.routing_indicator), "the routing indicator needs 1 to 4 digits");
    require(scheme.size() <= 2 && !scheme.empty(), "the protection scheme needs one hex digit");
    // TS 29.503 has a hex digit. An NAI has it in decimal, and so do some cores' strings.
    const std::size_t number = parse_number(scheme).value_or(
        scheme.size() == 1 ? static_cast<std::size_t>(hex_digit(scheme.front())) : SIZE_MAX);
    suci.scheme = static_cast<Scheme>(number);
    require(
        (number <= 2 && scheme.size() == 1) || number == 0xc || number == 0xd,
        "unsupported protection scheme: 0 (null), 1 (profile A), 2 (profile B), c (mlkem1024) and d (xwing) are known",
        CLHSM_SIDF_UNKNOWN_SCHEME);
}

SupiType read_supi_type(std::string_view text) {
    require(is_digits(text, 1, 1) && text.front() <= '3',
            "the SUPI type must be 0 (IMSI), 1 (NAI), 2 (GLI) or 3 (GCI)");
    return static_cast<SupiType>(text.front() - '0');
}

std::uint8_t read_key_id(std::string_view text) {
    const std::size_t id = parse_number(text).value_or(SIZE_MAX);
    require(id <= UINT8_MAX, "the key id needs a number from 0 to 255");
    return static_cast<std::uint8_t>(id);
}

Bytes read_hex(std::string_view text) {
    std::optional<Bytes> bytes = parse_hex(text);
    if (!bytes || bytes->empty()) throw Refusal("the scheme output needs an even number of hex digits");
    return std::move(*bytes);
}

// A realm and a user name may both hold hyphens. The null scheme shows as "-<routing indicator>-0-0-", and with any
// other the realm ends four fields from the right.
std::size_t end_of_realm(std::string_view text) {
    for (std::size_t at = text.find('-'); at != std::string_view::npos; at = text.find('-', at + 1)) {
        std::string_view rest = text.substr(at + 1);
        if (is_routing_indicator(without_fillers(take_until(rest, '-'), 3)) && rest.starts_with("0-0-")) return at;
    }
    std::size_t end = text.size();
    for (int field = 0; field < 4; field++) {
        end = text.substr(0, end).rfind('-');
        require(end != std::string_view::npos, "the SUCI has too few fields");
    }
    return end;
}

// Much faster than std::count on a long scheme output.
std::size_t hyphens_in(std::string_view text) {
    std::size_t count = 0;
    for (std::size_t at = text.find('-'); at != std::string_view::npos; at = text.find('-', at + 1)) count++;
    return count;
}

// <type>-<home network>-<routing indicator>-<scheme>-<key id>-<output>
Suci parse_hyphenated(std::string_view text) {
    Suci suci;
    const SupiType type = read_supi_type(take_until(text, '-'));
    if (type == SupiType::imsi) {
        require(hyphens_in(text) == 5, "the SUCI needs the fields suci-0-MCC-MNC-routing-scheme-key-output");
        const std::string_view mcc = take_until(text, '-');
        suci.home = plmn_of(mcc, take_until(text, '-'));
    } else {
        const std::size_t end = end_of_realm(text);
        suci.home = realm_of(type, text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    const std::string_view routing = take_until(text, '-');
    read_routing_and_scheme(suci, routing, take_until(text, '-'));
    suci.key_id = read_key_id(take_until(text, '-'));
    suci.output = suci.scheme == Scheme::null ? to_bytes(bytes_of(text)) : read_hex(text);
    return suci;
}

// <type>.rid<..>.schid<..>.userid<..>@<realm>, or for the user id .hnkey<..> and then
// .ecckey<..>.cip<..>.mac<..> or, in an operator's own scheme, .out<..>
Suci parse_nai_form(std::string_view text, std::size_t mnc_digits) {
    require(skip(text, "type"), "not a SUCI: one starts with suci-, or with type in its NAI form");
    std::string_view user = take_until(text, '@');
    const auto label = [&](std::string_view name) {
        require(skip(user, name),
                "the NAI lacks one of rid, schid, and userid or hnkey with out or ecckey, cip and mac");
    };
    const auto field = [&](std::string_view name) {
        label(name);
        return take_until(user, '.');
    };
    const SupiType type = read_supi_type(take_until(user, '.'));
    Suci suci{type == SupiType::imsi ? plmn_of_realm(text, mnc_digits) : realm_of(type, text)};
    const std::string_view routing = field("rid");
    read_routing_and_scheme(suci, routing, field("schid"));
    if (suci.scheme == Scheme::null) {
        label("userid");
        suci.output = to_bytes(bytes_of(user));
        return suci;
    }
    suci.key_id = read_key_id(field("hnkey"));
    if (is_quantum_safe(suci.scheme)) {
        suci.output = read_hex(field("out"));
    } else {
        for (const std::string_view name : {"ecckey", "cip", "mac"}) append(suci.output, read_hex(field(name)));
    }
    require(user.empty(), "the NAI has more after its MAC");
    return suci;
}

} // namespace

bool is_routing_indicator(std::string_view text) { return is_digits(text, 1, 4); }

bool may_be_in_realm(char character) {
    const auto code = static_cast<unsigned char>(character);
    const bool is_letter = (code | 0x20) >= 'a' && (code | 0x20) <= 'z';
    return is_letter || (code >= '0' && code <= '9') || code >= 0x80 || code == '-' || code == '.' || code == '_';
}

Suci parse_suci(std::string_view text, std::size_t mnc_digits) {
    if (skip(text, "suci-")) return parse_hyphenated(text);
    // free5GC's AMF passes an NAI on in hex.
    if (skip(text, "nai-1-")) return parse_nai_form(text_of(read_hex(text)), mnc_digits);
    skip(text, "nai-");
    return parse_nai_form(text, mnc_digits);
}

Suci parse_mobile_identity(ByteView contents, std::size_t mnc_digits) {
    constexpr std::size_t header_size = 8;
    require(!contents.empty() && (contents[0] & 7) == 1,
            "the mobile identity is no SUCI; give its contents, without the tag and the length");
    // The NAI has a type of its own. The standard reads every other SUPI format as an IMSI.
    const int format = contents[0] >> 4 & 7;
    if (format >= 1 && format <= 3) return parse_nai_form(text_of(contents.subspan(1)), mnc_digits);

    require(contents.size() > header_size, "the mobile identity is cut short");
    // The MNC's third digit lies between the MCC and its first two.
    const std::string plmn = digits_of(contents.subspan(1, 3), 0);
    Suci suci{plmn_of(plmn.substr(0, 3), plmn.substr(4) + plmn.substr(3, plmn[3] == '0' + filler ? 0 : 1))};
    read_routing_and_scheme(suci, digits_of(contents.subspan(4, 2), 4), std::to_string(contents[6] & 15));
    suci.key_id = contents[7];
    const ByteView output = contents.subspan(header_size);
    suci.output = suci.scheme == Scheme::null ? to_bytes(bytes_of(digits_of(output, 1))) : to_bytes(output);
    return suci;
}

std::string format_suci(const Suci& suci) {
    return "suci-" + std::to_string(static_cast<int>(suci.home.type)) + "-" + suci.home.name + "-" +
           suci.routing_indicator + "-" + "0123456789abcdef"[static_cast<int>(suci.scheme)] + "-" +
           std::to_string(suci.key_id) + "-" +
           (suci.scheme == Scheme::null ? std::string(text_of(suci.output)) : to_hex(suci.output));
}

Supi parse_supi(std::string_view text, std::size_t mnc_digits) {
    for (const SupiType type : {SupiType::nai, SupiType::gli, SupiType::gci}) {
        if (!skip(text, supi_prefixes.at(static_cast<std::size_t>(type)))) continue;
        const std::string_view user = take_until(text, '@');
        return checked({realm_of(type, text), std::string(user)});
    }
    const bool is_bare = !skip(text, supi_prefixes.front());
    require(is_digits(text, 4 + mnc_digits, max_imsi_digits),
            "not a SUPI: one is imsi- and at most 15 digits, or nai-user@realm");
    // No country's MCC starts with 1, but the test networks' 001 does once a spreadsheet has taken it for a number.
    require(!is_bare || text.front() != '1' || text.size() == max_imsi_digits,
            "the IMSI seems to have lost its leading zeros; save it as text, or write imsi- before it");
    require(mnc_digits != 0, "an IMSI needs --mnc-digits");
    return {{SupiType::imsi, std::string(text.substr(0, 3)).append("-").append(text.substr(3, mnc_digits))},
            std::string(text.substr(3 + mnc_digits))};
}

std::string format_supi(const Supi& supi) {
    std::string text;
    text.reserve(sizeof "imsi-" + supi.home.name.size() + supi.subscriber.size());
    text = supi_prefixes.at(static_cast<std::size_t>(supi.home.type));
    if (supi.home.type != SupiType::imsi) {
        text.append(supi.subscriber).append("@").append(supi.home.name);
    } else {
        text.append(supi.home.name, 0, 3).append(supi.home.name, 4).append(supi.subscriber);
    }
    return text;
}

Bytes to_plaintext(const Supi& supi) {
    const std::string& digits = supi.subscriber;
    if (supi.home.type != SupiType::imsi) return to_bytes(bytes_of(digits));
    Bytes packed;
    for (std::size_t i = 0; i < digits.size(); i += 2)
        packed.push_back(
            static_cast<std::uint8_t>((i + 1 < digits.size() ? digits[i + 1] - '0' : filler) << 4 | (digits[i] - '0')));
    return packed;
}

Supi from_plaintext(const HomeNetwork& home, ByteView plaintext) {
    if (home.type != SupiType::imsi) return checked({home, std::string(text_of(plaintext))});
    return checked({home, digits_of(plaintext, 1)});
}

Supi from_null_scheme(const Suci& suci) {
    const std::string_view text = text_of(suci.output);
    const bool may_have_filler = suci.home.type == SupiType::imsi && text.size() % 2 == 0;
    return checked({suci.home, std::string(without_fillers(text, may_have_filler ? 1 : 0))});
}

} // namespace clhsm::client
