#include "cli/commands/pdcp/options.h"

#include "cli/input/encodings.h"
#include "support/command_line.h"

namespace clhsm::cli {
namespace {

using host::Algorithm;

// Also as the standards write them: 128-NEA1, 256-NIA5, and LTE's 128-EEA2, which is the same algorithm.
std::optional<Algorithm> read_algorithm(const std::string& text) {
    std::string name = CLI::detail::to_lower(std::string(trim(text)));
    if (name == "simon" || name == "simon-ecb") return Algorithm::simon_encrypt;
    if (name == "simon-encrypt" || name == "simon-decrypt") return std::nullopt;
    const std::size_t key_size = name.starts_with("128-") ? 16 : name.starts_with("256-") ? 32 : 0;
    if (key_size != 0) name.erase(0, 4);
    if (name.size() == 4 && name.front() == 'e' && name.back() <= '3') name.front() = 'n';
    const std::optional<Algorithm> algorithm = host::algorithm_named(name);
    return algorithm && key_size != 0 && !is_null(*algorithm) && key_size != facts_of(*algorithm).key_size
               ? std::nullopt
               : algorithm;
}

template <class Field>
CLI::Option* add_field(CLI::App& verb, const std::string& name, Field& field, std::size_t least, std::size_t most,
                       const std::string& help) {
    const auto store = [=, &field](const std::string& text) {
        const std::optional<std::size_t> number = parse_decimal_or_hex(text);
        if (!number || *number < least || *number > most) {
            throw CLI::ValidationError(name, "needs a number from " + std::to_string(least) + " to " +
                                                 std::to_string(most) + ", in decimal or after 0x");
        }
        field = static_cast<Field>(*number);
    };
    return verb.add_option_function<std::string>(name, store, help)->type_name("N");
}

void require(bool condition, const char* complaint) {
    if (!condition) throw std::runtime_error(complaint);
}

} // namespace

void PacketOptions::add_to(CLI::App& verb) {
    given = &verb;
    const auto store_algorithm = [this](const std::string& text) {
        const std::optional<Algorithm> found = read_algorithm(text);
        if (!found)
            throw CLI::ValidationError("--alg", "needs nea0 to nea6, nia0 to nia6, kuznyechik, simon or simon-ctr");
        algorithm = *found;
    };
    verb.add_option_function<std::string>("--alg", store_algorithm,
                                          "nea0 to nea6, nia0 to nia6, kuznyechik, simon (in ECB) or simon-ctr")
        ->type_name("NAME")
        ->required();
    verb.add_option("--key-file", key_file, "The key, in hex, base64 or binary")->type_name("FILE");
    add_field(verb, "--count", parameters.count, 0, UINT32_MAX, "COUNT, the same for every line");
    add_field(verb, "--bearer", parameters.bearer, 0, 31, "BEARER");
    const auto store_direction = [this](const std::string& text) {
        const std::string word = CLI::detail::to_lower(text);
        const std::size_t bit = word == "uplink" ? 0 : word == "downlink" ? 1 : parse_decimal_or_hex(word).value_or(2);
        if (bit > 1) throw CLI::ValidationError("--direction", "needs 0 or uplink, or 1 or downlink");
        parameters.direction = static_cast<std::uint8_t>(bit);
    };
    verb.add_option_function<std::string>("--direction", store_direction, "0 for uplink, 1 for downlink")
        ->type_name("0|1");
    add_field(verb, "--bits", parameters.bits, 1, 8 * host::max_packet_size, "LENGTH; the default is all of a line");
    verb.add_flag("--increment", increments, "Add one to COUNT for each line");
    verb.add_flag("--same-count", repeats_count, "Cipher every line with the same key stream, as for test data")
        ->excludes("--increment");
    add_field(verb, "--header-bytes", parameters.header_size, 0, 255, "Leave so many at the start unciphered");

    const auto store_integrity = [this](const std::string& text) {
        integrity = read_algorithm(text);
        if (!integrity || !is_mac(*integrity)) throw CLI::ValidationError("--integrity", "needs nia0 to nia6");
    };
    CLI::Option* with_mac = verb.add_option_function<std::string>("--integrity", store_integrity,
                                                                  "Append this MAC before ciphering, as PDCP does")
                                ->type_name("NAME");
    verb.add_option("--integrity-key-file", integrity_key_file, "Its key")->type_name("FILE")->needs(with_mac);
    verb.add_flag("--decrypt", decrypts, "Undo simon, or --integrity. Any other cipher undoes itself");
    add_field(verb, "--mac-bytes", parameters.mac_size, host::usual_mac_size, host::max_mac_size,
              "For nia4 to nia6; the default is 4");
    const auto store_extra_iv = [this](const std::string& text) {
        const Bytes bytes = bytes_of_line(text).value_or(Bytes());
        if (bytes.size() != parameters.extra_iv.size()) throw CLI::ValidationError("--extra-iv", "needs 12 hex digits");
        std::copy(bytes.begin(), bytes.end(), parameters.extra_iv.begin());
    };
    verb.add_option_function<std::string>("--extra-iv", store_extra_iv, "For the 256-bit set; the default is zeros")
        ->type_name("HEX");
}

void PacketOptions::check() const {
    const auto has = [&](const char* option) { return given->count(option) != 0; };
    const Algorithm mac = integrity.value_or(is_mac(algorithm) ? algorithm : Algorithm::nia0);
    const auto is_newer = [](Algorithm one) { return facts_of(one).iv == host::IvForm::of_256_bit_set; };
    require(!integrity || (!is_mac(algorithm) && !is_ecb(algorithm)),
            "--integrity goes with nea0 to nea6, kuznyechik or simon-ctr");
    require(is_null(algorithm) || !key_file.empty(), "--key-file is needed");
    require(is_null(integrity.value_or(Algorithm::nia0)) || !integrity_key_file.empty(),
            "--integrity-key-file is needed");
    require(((is_null(algorithm) || is_ecb(algorithm)) && is_null(mac)) ||
                (has("--count") && has("--bearer") && has("--direction")),
            "--count, --bearer and --direction are all needed");
    require(!is_mac(algorithm) || (!decrypts && parameters.header_size == 0),
            "--decrypt and --header-bytes are for ciphers");
    require(parameters.mac_size <= host::usual_mac_size || is_newer(mac),
            "only nia4 to nia6 have a MAC of more than 4 bytes");
    require(!has("--extra-iv") || is_newer(algorithm) || is_newer(mac),
            "only nea4 to nea6 and nia4 to nia6 take --extra-iv");
    require(!integrity || parameters.bits % 8 == 0, "with --integrity, --bits must be a multiple of 8");
}

host::PacketUse PacketOptions::use() const {
    if (integrity) return decrypts ? host::PacketUse::unprotect : host::PacketUse::protect;
    return is_mac(algorithm) ? host::PacketUse::sign : host::PacketUse::cipher;
}

Algorithm PacketOptions::first_algorithm() const {
    return is_ecb(algorithm) && decrypts ? Algorithm::simon_decrypt : algorithm;
}

} // namespace clhsm::cli
