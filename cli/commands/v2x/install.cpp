// From a PKI's files to certificates and their private keys in the token.
#include "cli/access/library_call.h"
#include "cli/access/token_uri.h"
#include "cli/commands/v2x/roadside_unit.h"
#include "cli/input/encodings.h"
#include "cli/key_files/key_file.h"
#include "cli/output/list_filter.h"
#include "clients/rsu/trust/sources.h"

namespace clhsm::cli {
namespace {

namespace fs = std::filesystem;

// An SCMS names each file by its i and j, in hex.
std::optional<std::pair<std::uint32_t, std::uint32_t>> indices_of(const fs::path& file) {
    const std::string stem = file.stem().string();
    std::string_view rest = stem;
    const std::size_t period = parse_decimal_or_hex("0x" + std::string(take_until(rest, '_'))).value_or(SIZE_MAX);
    const std::size_t index = parse_decimal_or_hex("0x" + std::string(rest)).value_or(SIZE_MAX);
    if (period > UINT32_MAX || index > UINT32_MAX) return std::nullopt;
    return std::pair(static_cast<std::uint32_t>(period), static_cast<std::uint32_t>(index));
}

// No response or certificate is all text, but 32 bytes can be.
Bytes binary_in(const fs::path& file) {
    const Secret contents = InputFile(file.string()).read_all(max_key_file_size);
    try {
        const Secret text = contents.size() == 32 ? Secret() : read_as_text(contents);
        if (const std::optional<Bytes> bytes = bytes_of_line(bare_value(text_of(text))); bytes && !bytes->empty())
            return *bytes;
        if (const std::optional<Secret> bytes = decode_base64(text_of(text))) return to_bytes(*bytes);
    } catch (const std::runtime_error&) { // it is not text
    }
    return to_bytes(contents);
}

// Some vendors open the responses themselves, and ship each certificate with its reconstruction value in a .s file.
Bytes response_in(const fs::path& file) {
    const fs::path beside = fs::path(file).replace_extension(".s");
    return beside != file && exists(beside) ? join({binary_in(file), binary_in(beside)}) : binary_in(file);
}

std::vector<fs::path> responses_among(const InstallOptions& options) {
    std::vector<fs::path> files;
    for (const fs::path path : options.files) {
        if (!is_directory(path)) {
            if (path.extension() != ".s") files.push_back(path);
            continue;
        }
        const std::size_t before = files.size();
        std::ranges::copy_if(rsu::files_in(path), std::back_inserter(files),
                             [](const fs::path& file) { return file.extension() != ".s" && indices_of(file); });
        if (files.size() == before)
            throw std::runtime_error(in_quotes(path.string()) + " has no file that is named by i and j, as 1F4_0 is");
    }
    return files;
}

const char* or_null(const std::string& label) { return label.empty() ? nullptr : label.c_str(); }

} // namespace

ExitStatus v2x_install(const InstallOptions& options) {
    const std::vector<fs::path> files = responses_among(options);
    const TokenAddress address(options);
    const RoadsideUnit unit = open_unit(options, address.uri, address.read_pin(options));
    const bool is_expanded = !options.expansion_key.empty() || !options.encryption_expansion_key.empty();
    ExitStatus status = all_good;
    for (const fs::path& file : files) {
        const auto refuse = [&](const std::string& reason) {
            print(printable(file.string()) + ": error: " + reason + "\n");
            status = some_refused;
        };
        const auto indices = indices_of(file);
        if (is_expanded && !indices) {
            refuse("its name must give i and j in hex, as 1F4_0 does");
            continue;
        }
        const Bytes data = response_in(file);
        const auto [period, index] = indices.value_or(std::pair(0U, 0U));
        const clhsm_rsu_response response{sizeof response,
                                          data.data(),
                                          data.size(),
                                          options.key.c_str(),
                                          or_null(options.expansion_key),
                                          or_null(options.encryption_key),
                                          or_null(options.encryption_expansion_key),
                                          period,
                                          index};
        std::array<std::uint8_t, 8> id{};
        std::array<char, 1024> reason{};
        const clhsm_rsu_status outcome =
            clhsm_rsu_install(unit.get(), options.label.c_str(), &response, id.data(), reason.data(), reason.size());
        if (outcome != CLHSM_RSU_OK && outcome != CLHSM_RSU_REFUSED) throw std::runtime_error(reason.data());
        outcome == CLHSM_RSU_OK ? print(printable(file.string()) + ": " + to_hex(id) + "\n") : refuse(reason.data());
    }
    return status;
}

} // namespace clhsm::cli
