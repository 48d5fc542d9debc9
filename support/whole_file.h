// Small files that are read and written in one piece. Reading and writing throw std::runtime_error.
#pragma once

#include "support/handles.h"
#include "support/text.h"
#include "support/text_decoder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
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

// Empty if there is no such file.
inline std::string read_text_if_present(const std::filesystem::path& path, std::size_t most) {
    return std::filesystem::exists(path) ? std::string(text_of(read_text_file(path, most))) : "";
}

// Changes whenever the file is written, replaced or removed.
inline std::array<std::int64_t, 4> stamp_of_file(const std::filesystem::path& path) {
    struct stat file {};
    stat(path.c_str(), &file);
    return {static_cast<std::int64_t>(file.st_ino), file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
}

[[noreturn]] inline void refuse_existing(const std::filesystem::path& path) {
    throw std::runtime_error(in_quotes(path.string()) + " exists already, and is left as it is");
}

enum class IfPresent { refuse, replace, keep };

// For its owner alone. The file gets its name only once it is whole and on the disk. Until then it has none, where the
// file system allows that, so a process that is killed leaves nothing behind.
inline void write_whole_file(const std::filesystem::path& path, ByteView contents, IfPresent if_present) {
    const auto require_done = [&](bool is_done) {
        if (is_done || (errno == EEXIST && if_present == IfPresent::keep)) return;
        if (errno == EEXIST) refuse_existing(path);
        throw std::system_error(errno, std::generic_category(), "cannot write " + in_quotes(path.string()));
    };
    const std::filesystem::path parent = std::filesystem::absolute(path).parent_path();
    std::string temporary;
    int file = access("/proc/self/fd", X_OK) == 0 ? open(parent.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600) : -1;
    if (file < 0) file = mkostemp((temporary = path.string() + ".XXXXXX").data(), O_CLOEXEC);
    require_done(file >= 0);
    const ScopeExit clean_up([&] {
        close(file);
        if (!temporary.empty()) unlink(temporary.c_str());
    });
    while (!contents.empty()) {
        const ssize_t written = write(file, contents.data(), contents.size());
        require_done(written > 0);
        contents = contents.subspan(static_cast<std::size_t>(written));
    }
    require_done(fsync(file) == 0);

    const auto name_it = [&](const std::string& name) {
        return linkat(AT_FDCWD, ("/proc/self/fd/" + std::to_string(file)).c_str(), AT_FDCWD, name.c_str(),
                      AT_SYMLINK_FOLLOW) == 0;
    };
    if (if_present == IfPresent::replace) {
        if (temporary.empty()) { // only a file with a name can replace another
            unlink((temporary = path.string() + "." + std::to_string(gettid())).c_str());
            require_done(name_it(temporary));
        }
        require_done(rename(temporary.c_str(), path.c_str()) == 0);
    } else if (temporary.empty()) {
        require_done(name_it(path));
    } else { // network file systems lack RENAME_NOREPLACE, and FAT lacks links
        require_done(renameat2(AT_FDCWD, temporary.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0 ||
                     (errno != EEXIST && link(temporary.c_str(), path.c_str()) == 0));
    }
    const int folder = open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return; // one that cannot be read cannot be synced
    fsync(folder);
    close(folder);
}

} // namespace clhsm
