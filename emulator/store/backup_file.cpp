#include "emulator/store/backup_file.h"

#include "emulator/store/records.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

constexpr std::string_view magic = "clhsm backup\r\n\x1a\n";
constexpr std::string_view sealed_magic = "clhsm sealed\r\n\x1a\n";
// A backup may be kept anywhere, and only its passphrase guards the authority's key.
constexpr std::size_t shortest_passphrase = 12;

struct Parts {
    std::uint64_t version;
    Credential credential;
    ByteView sealed;
};

// Around a backup.
struct Envelope {
    std::string fingerprint;
    ByteView sealed_key;
    ByteView sealed;
};
CLHSM_FIELDS(Envelope, fingerprint, sealed_key, sealed)

Bytes context(std::uint64_t version, std::string_view kind = magic) {
    return join({bytes_of(kind), bytes_of_value(version)});
}

Bytes framed(ByteView header, ByteView body) {
    return join({header, FieldWriter().bytes(body).bytes(digest_of({body})).result()});
}

[[noreturn]] void refuse_as_changed() { throw std::runtime_error("the backup is damaged: it has been changed"); }
[[noreturn]] void refuse_as_short() { throw std::runtime_error("the backup is damaged: it has been cut short"); }

// Leaves `fields` at the body.
std::uint64_t read_version(ByteView file, FieldReader& fields) {
    const auto starts_as = [&](std::string_view kind) {
        return text_of(file).starts_with(kind.substr(0, file.size()));
    };
    if (!starts_as(magic) && !starts_as(sealed_magic)) throw std::runtime_error("this is no clhsm backup");
    fields = FieldReader(file.subspan(std::min(file.size(), magic.size())));
    const std::uint64_t version = fields.number();
    if (!fields.is_sound()) refuse_as_short();
    if (version == 0 || version > backup_format_version) {
        throw std::runtime_error("the backup has format version " + std::to_string(version) +
                                 ", and this clhsm reads up to version " + std::to_string(backup_format_version));
    }
    return version;
}

// The version, and a reader of the body.
std::pair<std::uint64_t, FieldReader> unframed(ByteView file) {
    FieldReader fields({});
    const std::uint64_t version = read_version(file, fields);
    const ByteView body = fields.view();
    const ByteView checksum = fields.view();
    if (!fields.is_sound()) refuse_as_short();
    if (!fields.was_whole() || !same_bytes(checksum, digest_of({body}))) refuse_as_changed();
    return {version, FieldReader(body)};
}

Parts split(ByteView file) {
    auto [version, body] = unframed(file);
    Parts parts{version, {body.bytes(), body.number(), body.bytes()}, body.view()};
    if (!body.was_whole() || !parts.credential.is_well_formed()) refuse_as_changed();
    return parts;
}

Envelope envelope_of(ByteView file) {
    FieldReader body = unframed(file).second;
    Envelope envelope;
    read_value(body, envelope);
    if (!body.was_whole() || envelope.fingerprint.size() != 2 * sizeof(Digest)) refuse_as_changed();
    return envelope;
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
    return framed(header, body.result());
}

Bytes seal_to_recovery_key(ByteView file, const RecoveryKey& key) {
    Secret own(sealing_key_size);
    host::fill_random(own);
    const Bytes header = context(backup_format_version, sealed_magic);
    return framed(header,
                  bytes_of(encoded(fingerprint_of(*key), seal_to(key, "backup", own), Sealer(own).seal(header, file))));
}

Secret open_with_recovery_key(ByteView file, const RecoveryKey& key) {
    const Envelope envelope = envelope_of(file);
    if (envelope.fingerprint != fingerprint_of(*key))
        throw std::runtime_error("it is sealed to another recovery key, whose fingerprint is " +
                                 printable(envelope.fingerprint));
    const std::optional<Secret> own = open_with(key, "backup", envelope.sealed_key);
    if (!own || own->size() != sealing_key_size) refuse_as_changed();
    std::optional<Secret> inner =
        Sealer(*own).open(file.first(sealed_magic.size() + sizeof(std::uint64_t)), envelope.sealed);
    if (!inner) refuse_as_changed();
    return std::move(*inner);
}

std::size_t size_of_backup(ByteView header) {
    FieldReader fields({});
    read_version(header, fields);
    const std::uint64_t body_size = fields.number();
    if (!fields.is_sound()) refuse_as_short();
    if (body_size > max_backup_size) refuse_as_changed();
    return backup_header_size + body_size + sizeof(std::uint64_t) + sizeof(Digest);
}

std::string check_backup(ByteView file) {
    if (text_of(file).starts_with(sealed_magic)) return printable(envelope_of(file).fingerprint);
    split(file);
    return {};
}

Backup open_backup(ByteView file, ByteView passphrase) {
    const Parts parts = split(file);
    const std::optional<Secret> key = parts.credential.open(passphrase, context(parts.version));
    if (!key) throw std::runtime_error("the passphrase is wrong");
    std::optional<Secret> contents = Sealer(*key).open(context(parts.version), parts.sealed);
    if (!contents) refuse_as_changed();
    if (parts.version == 1) return {parts.version, std::move(*contents), {}};

    FieldReader fields(*contents);
    Backup backup{parts.version, to_secret(fields.view()), {}};
    for (std::uint64_t left = fields.count(); left > 0; left--) {
        Secret& saved = backup.files[fields.text()];
        saved = to_secret(fields.view());
    }
    if (!fields.was_whole()) refuse_as_changed();
    return backup;
}

} // namespace clhsm::emulator
