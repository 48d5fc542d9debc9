#pragma once

#include "support/paths.h"

#include <fcntl.h>
#include <sys/file.h>

namespace clhsm {

// Lets processes take turns at the files in a folder, which it makes if need be. Throws std::system_error.
class FolderLock {
public:
    enum class Patience { wait, give_up };

    explicit FolderLock(const std::filesystem::path& folder, Patience patience = Patience::wait) {
        std::error_code error = make_private_directory(folder);
        if (!error) descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (!error && descriptor_ < 0) error.assign(errno, std::generic_category());
        if (error) throw std::system_error(error, "cannot use " + in_quotes(folder.string()));
        // Where a file system has no such locks, the store itself is still safe.
        is_held_ =
            flock(descriptor_, LOCK_EX | (patience == Patience::wait ? 0 : LOCK_NB)) == 0 || errno != EWOULDBLOCK;
    }
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;
    ~FolderLock() { close(descriptor_); }

    bool is_held() const { return is_held_; }

private:
    int descriptor_ = -1;
    bool is_held_ = false;
};

} // namespace clhsm
