#include "cli/commands/v2x/roadside_unit.h"

#include "cli/access/library_call.h"
#include "cli/input/block_reader.h"
#include "cli/input/encodings.h"
#include "cli/key_files/key_file.h"
#include "clients/rsu/structures.h"

namespace clhsm::cli {
namespace {

constexpr std::size_t max_certificate_file_size = std::size_t{4} << 20;
constexpr std::size_t max_revoked_file_size = std::size_t{64} << 20;

// Calls visit(value) for each line, without what follows a #. An error gets the line's number.
template <class Visit>
void each_value(ByteView contents, const Visit& visit) {
    const Secret decoded = decode_text(contents);
    std::string_view text = text_of(decoded);
    const char line_end = text.find('\n') != std::string_view::npos ? '\n' : '\r';
    for (std::size_t number = 1; !text.empty(); number++) {
        std::string_view line = take_until(text, line_end);
        try {
            if (const std::string_view value = bare_value(take_until(line, '#')); !value.empty()) visit(value);
        } catch (const std::runtime_error& error) {
            throw std::runtime_error("line " + std::to_string(number) + ": " + error.what());
        }
    }
}

// A certificate may itself end in the bytes of a line end, so only what follows the last one is an editor's.
Bytes without_line_end(ByteView contents) {
    const char* fault = nullptr;
    rsu::Reader reader(contents, fault);
    rsu::Edits unused;
    while (reader.is_sound() && !trim(text_of(reader.rest())).empty()) read_certificate(reader, unused);
    return to_bytes(reader.is_sound() ? reader.since(contents) : contents);
}

Bytes certificates_in(ByteView contents) {
    if (contents.size() >= 2 && (contents[0] & 0x7f) == 0 && contents[1] == 3) return without_line_end(contents);
    std::string lines;
    each_value(contents, [&](std::string_view value) { lines.append(value).push_back('\n'); });
    if (lines.empty()) throw std::runtime_error("the file has no certificate");
    if (std::optional<Bytes> bytes = bytes_of_line(lines)) return std::move(*bytes);
    if (const std::optional<Secret> bytes = decode_base64(lines); bytes && bytes->size() >= 2 && (*bytes)[1] == 3)
        return to_bytes(*bytes);
    throw std::runtime_error("this is no IEEE 1609.2 certificate in COER, hex or base64");
}

void revoke_listed(clhsm_rsu* unit, ByteView contents) {
    each_value(contents, [&](std::string_view value) {
        const Bytes id = bytes_of_line(value).value_or(Bytes());
        const clhsm_rsu_status status = clhsm_rsu_revoke(unit, id.data(), id.size());
        if (status == CLHSM_RSU_NO_MEMORY) throw std::bad_alloc();
        if (status != CLHSM_RSU_OK) throw std::runtime_error("a certificate's id has 16 or 20 hex digits");
    });
}

} // namespace

Bytes read_certificates(const std::string& path) {
    return read_key_file(path, certificates_in, max_certificate_file_size);
}

RoadsideUnit open_unit(const UnitOptions& options, const std::string& uri, const std::optional<Secret>& pin) {
    const clhsm_rsu_options chosen{sizeof chosen,
                                   uri.empty() ? nullptr : uri.c_str(),
                                   pin_pointer(pin),
                                   pin ? pin->size() : 0,
                                   options.max_signers,
                                   options.max_age_seconds * 1000000,
                                   options.is_signature_only ? 1 : 0};
    clhsm_rsu* made = nullptr;
    call_library(clhsm_rsu_new, &chosen, &made);
    RoadsideUnit unit(made);
    for (const ProfileChange& change : options.profiles) change.apply_to(made);

    for (const std::string& path : options.anchors) {
        const auto trust = [&](ByteView contents) {
            const Bytes certificates = certificates_in(contents);
            call_library(clhsm_rsu_trust, made, certificates.data(), certificates.size());
        };
        read_key_file(path, trust, max_certificate_file_size);
    }
    // Together, so that the files can come in any order.
    Bytes authorities;
    for (const std::string& path : options.authorities) append(authorities, read_certificates(path));
    try {
        if (!authorities.empty()) call_library(clhsm_rsu_add_authorities, made, authorities.data(), authorities.size());
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(std::string("--authority: ") + error.what());
    }
    for (const std::string& path : options.revoked)
        read_key_file(
            path, [&](ByteView contents) { revoke_listed(made, contents); }, max_revoked_file_size);
    return unit;
}

} // namespace clhsm::cli
