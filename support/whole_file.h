// Small files that are read and written in one piece. Both throw std::runtime_error.
#pragma once

#include "support/handles.h"
#include "support/text.h"
#include "support/text_decoder.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <system_error>

namespace clhsm {

// As UTF-8, however it was saved.
inline Secret read_text_file(const std::filesystem::path& path, std::size_t most) {
    const auto refuse = [&](const std::string& why) { throw std::runtime_error(in_quotes(path.string()) + why); };
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (error) refuse(" cannot be read: " + error.message());
    if (size > most) refuse(" is longer than " + with_commas(static_cast<double>(most)) + " bytes");
    Secret bytes(size);
    if (!std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
        refuse(" cannot be read");
    return decode_text(bytes);
}

[[noreturn]] inline void refuse_existing(const std::filesystem::path& path) {
    throw std::runtime_error(in_quotes(path.string()) + " exists already, and is left as it is");
}

enum class IfPresent { refuse, replace };

// For its owner alone. The file gets its name only once it is whole and on the disk.
inline void write_whole_file(const std::filesystem::path& path, ByteView contents, IfPresent if_present) {
    const auto require_done = [&](bool is_done) {
        if (!is_done && errno == EEXIST) refuse_existing(path);
        if (!is_done)
            throw std::system_error(errno, std::generic_category(), "cannot write " + in_quotes(path.string()));
    };
    std::string temporary = path.string() + ".XXXXXX";
    const int file = mkostemp(temporary.data(), O_CLOEXEC);
    require_done(file >= 0);
    const ScopeExit clean_up([&] {
        close(file);
        unlink(temporary.c_str());
    });
    while (!contents.empty()) {
        const ssize_t written = write(file, contents.data(), contents.size());
        require_done(written > 0);
        contents = contents.subspan(static_cast<std::size_t>(written));
    }
    require_done(fsync(file) == 0);
    // Network file systems lack RENAME_NOREPLACE, and FAT lacks links.
    require_done(if_present == IfPresent::replace
                     ? rename(temporary.c_str(), path.c_str()) == 0
                     : renameat2(AT_FDCWD, temporary.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0 ||
                           (errno != EEXIST && link(temporary.c_str(), path.c_str()) == 0));
    const int folder = open(std::filesystem::absolute(path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return; // one that cannot be read cannot be synced
    fsync(folder);
    close(folder);
}

} // namespace clhsm
