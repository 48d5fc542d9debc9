#include "emulator/store/backup_file.h"

#include "emulator/store/records.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

constexpr std::string_view magic = "clhsm backup\r\n\x1a\n";
// A backup may be kept anywhere, and only its passphrase guards the authority's key.
constexpr std::size_t shortest_passphrase = 12;

struct Parts {
    std::uint64_t version;
    Credential credential;
    ByteView sealed;
};

Bytes context(std::uint64_t version) { return join({bytes_of(magic), bytes_of_value(version)}); }

[[noreturn]] void refuse_as_changed() { throw std::runtime_error("the backup is damaged: it has been changed"); }
[[noreturn]] void refuse_as_short() { throw std::runtime_error("the backup is damaged: it has been cut short"); }

// Leaves `fields` at the body.
std::uint64_t read_version(ByteView file, FieldReader& fields) {
    if (!text_of(file).starts_with(magic.substr(0, file.size()))) throw std::runtime_error("this is no clhsm backup");
    fields = FieldReader(file.subspan(std::min(file.size(), magic.size())));
    const std::uint64_t version = fields.number();
    if (!fields.is_sound()) refuse_as_short();
    if (version == 0 || version > backup_format_version) {
        throw std::runtime_error("the backup has format version " + std::to_string(version) +
                                 ", and this clhsm reads up to version " + std::to_string(backup_format_version));
    }
    return version;
}

Parts split(ByteView file) {
    FieldReader fields({});
    const std::uint64_t version = read_version(file, fields);
    const ByteView body = fields.view();
    const ByteView checksum = fields.view();
    if (!fields.is_sound()) refuse_as_short();

    FieldReader inner(body);
    Parts parts{version, {inner.bytes(), inner.number(), inner.bytes()}, inner.view()};
    if (!fields.was_whole() || !same_bytes(checksum, digest_of({body})) || !inner.was_whole() ||
        !parts.credential.is_well_formed())
        refuse_as_changed();
    return parts;
}

} // namespace

void check_new_passphrase(ByteView passphrase) {
    if (characters_in(text_of(passphrase)) < shortest_passphrase || passphrase.size() > Credential::max_pin_size)
        throw std::runtime_error("a backup's passphrase has at least 12 characters, and at most 255 bytes");
}

Bytes seal_backup(ByteView partitions, const Backup::Files& files, ByteView passphrase) {
    check_new_passphrase(passphrase);
    Secret contents;
    const auto add_field = [&](ByteView bytes) {
        append(contents, bytes_of_value(std::uint64_t{bytes.size()}));
        append(contents, bytes);
    };
    add_field(partitions);
    append(contents, bytes_of_value(std::uint64_t{files.size()}));
    for (const auto& [name, file] : files) {
        add_field(bytes_of(name));
        add_field(file);
    }
    if (contents.size() > max_backup_size - 4096)
        throw std::runtime_error("a backup has at most 1 GiB; back up one partition at a time");

    Secret key(sealing_key_size);
    host::fill_random(key);
    const Bytes header = context(backup_format_version);
    const Credential credential = Credential::create(passphrase, header, key);
    FieldWriter body;
    body.bytes(credential.salt).number(credential.cost).bytes(credential.sealed_key);
    body.bytes(Sealer(key).seal(header, contents));
    return join({header, FieldWriter().bytes(body.result()).bytes(digest_of({body.result()})).result()});
}

std::size_t size_of_backup(ByteView header) {
    FieldReader fields({});
    read_version(header, fields);
    const std::uint64_t body_size = fields.number();
    if (!fields.is_sound()) refuse_as_short();
    if (body_size > max_backup_size) refuse_as_changed();
    return backup_header_size + body_size + sizeof(std::uint64_t) + sizeof(Digest);
}

void check_backup(ByteView file) { split(file); }

Backup open_backup(ByteView file, ByteView passphrase) {
    const Parts parts = split(file);
    const std::optional<Secret> key = parts.credential.open(passphrase, context(parts.version));
    if (!key) throw std::runtime_error("the passphrase is wrong");
    std::optional<Secret> contents = Sealer(*key).open(context(parts.version), parts.sealed);
    if (!contents) refuse_as_changed();
    if (parts.version == 1) return {std::move(*contents), {}};

    FieldReader fields(*contents);
    Backup backup{to_secret(fields.view()), {}};
    for (std::uint64_t left = fields.count(); left > 0; left--) {
        Secret& saved = backup.files[fields.text()];
        saved = to_secret(fields.view());
    }
    if (!fields.was_whole()) refuse_as_changed();
    return backup;
}

} // namespace clhsm::emulator
