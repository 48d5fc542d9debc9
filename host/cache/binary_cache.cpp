#include "host/cache/binary_cache.h"

#include "host/crypto/hash.h"
#include "support/paths.h"

#include <fcntl.h>

#include <cstdio>

namespace clhsm::host {
namespace {

using File = Handle<std::FILE, std::fclose>;

constexpr off_t max_entry_size = off_t{64} << 20;

// An entry is this checksum and then the binary. It covers the identity, so a renamed entry does not match.
Bytes checksum(std::string_view identity, ByteView binary) {
    return Hasher(Hash::sha256).update(bytes_of(identity)).update(binary).finish();
}

File adopt(int descriptor, const char* mode) {
    File file(descriptor < 0 ? nullptr : fdopen(descriptor, mode));
    if (!file && descriptor >= 0) close(descriptor);
    return file;
}

// A binary is code that will see keys, so only this user may have been able to write it.
bool is_trusted(const struct stat& status) {
    return S_ISREG(status.st_mode) && status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

} // namespace

std::filesystem::path BinaryCache::path_of(std::string_view identity) const {
    return directory_ / (to_hex(checksum(identity, {})) + ".bin");
}

std::optional<Bytes> BinaryCache::load(std::string_view identity) const {
    if (directory_.empty()) return std::nullopt;
    const File file = adopt(open(path_of(identity).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), "rb");
    struct stat status {};
    if (!file || fstat(fileno(file.get()), &status) != 0 || !is_trusted(status)) return std::nullopt;

    const std::size_t checksum_size = digest_size(Hash::sha256);
    if (status.st_size <= static_cast<off_t>(checksum_size) || status.st_size > max_entry_size) return std::nullopt;
    Bytes entry(static_cast<std::size_t>(status.st_size));
    if (std::fread(entry.data(), 1, entry.size(), file.get()) != entry.size()) return std::nullopt;
    const ByteView binary = ByteView(entry).subspan(checksum_size);
    if (!same_bytes(ByteView(entry).first(checksum_size), checksum(identity, binary))) return std::nullopt;
    return to_bytes(binary);
}

void BinaryCache::store(std::string_view identity, ByteView binary) const {
    if (directory_.empty() || make_private_directory(directory_)) return;

    // Each writer fills a file of its own and renames it, so a reader sees one whole entry or none.
    const std::filesystem::path path = path_of(identity);
    std::string temporary = path.string() + ".XXXXXX";
    const File file = adopt(mkostemp(temporary.data(), O_CLOEXEC), "wb");
    if (!file) return;
    const Bytes entry = join({checksum(identity, binary), binary});
    const bool written =
        std::fwrite(entry.data(), 1, entry.size(), file.get()) == entry.size() && std::fflush(file.get()) == 0;
    if (!written || std::rename(temporary.c_str(), path.c_str()) != 0) unlink(temporary.c_str());
}

} // namespace clhsm::host
