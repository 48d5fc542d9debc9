#include "emulator/store/backup_file.h"

#include "emulator/store/records.h"

namespace clhsm::emulator {
namespace {

constexpr std::string_view magic = "clhsm backup\r\n\x1a\n";
// 128 MiB, since a backup may be kept anywhere and is seldom opened.
constexpr std::uint64_t passphrase_cost = 17;

struct Parts {
    Credential credential;
    ByteView sealed;
};

Bytes context() { return join({bytes_of(magic), bytes_of_value(backup_format_version)}); }

Parts split(ByteView file) {
    const auto fail = [](const std::string& what) { throw std::runtime_error("the backup " + what); };
    if (!text_of(file).starts_with(magic.substr(0, file.size()))) throw std::runtime_error("this is no clhsm backup");
    FieldReader fields(file.subspan(std::min(file.size(), magic.size())));
    const std::uint64_t version = fields.number();
    if (fields.is_sound() && version != backup_format_version) {
        fail("has format version " + std::to_string(version) + ", and this clhsm reads version " +
             std::to_string(backup_format_version));
    }
    const ByteView body = fields.view();
    const ByteView checksum = fields.view();
    if (!fields.is_sound()) fail("is damaged: it has been cut short");

    FieldReader inner(body);
    Parts parts{{inner.bytes(), inner.number(), inner.bytes()}, inner.view()};
    if (!fields.was_whole() || !same_bytes(checksum, digest_of({body})) || !inner.was_whole() ||
        !parts.credential.is_well_formed())
        fail("is damaged: it has been changed");
    return parts;
}

} // namespace

Bytes seal_backup(ByteView contents, ByteView passphrase) {
    if (passphrase.empty() || passphrase.size() > Credential::max_pin_size)
        throw std::runtime_error("a passphrase has 1 to 255 bytes");
    if (contents.size() > max_backup_size - 4096)
        throw std::runtime_error("a backup has at most 1 GiB; back up one partition at a time");
    Secret key(sealing_key_size);
    host::fill_random(key);
    const Credential credential = Credential::create(passphrase, context(), key, passphrase_cost);

    FieldWriter body;
    body.bytes(credential.salt).number(credential.cost).bytes(credential.sealed_key);
    body.bytes(Sealer(key).seal(context(), contents));
    return join({context(), FieldWriter().bytes(body.result()).bytes(digest_of({body.result()})).result()});
}

void check_backup(ByteView file) { split(file); }

Secret open_backup(ByteView file, ByteView passphrase) {
    const Parts parts = split(file);
    const std::optional<Secret> key = parts.credential.open(passphrase, context());
    if (!key) throw std::runtime_error("the passphrase is wrong");
    std::optional<Secret> contents = Sealer(*key).open(context(), parts.sealed);
    if (!contents) throw std::runtime_error("the backup is damaged: it has been changed");
    return std::move(*contents);
}

} // namespace clhsm::emulator
