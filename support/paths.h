// Where clhsm keeps its files.
#pragma once

#include "support/text.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

namespace clhsm {

// $own, else clhsm under $xdg, else under the user's home. Empty if the user has no home.
inline std::filesystem::path user_directory(const char* own, const char* xdg, const char* under_home) {
    if (!environment(own).empty()) return environment(own);
    if (environment(xdg).starts_with('/')) return std::filesystem::path(environment(xdg)) / "clhsm";
    std::filesystem::path home = environment("HOME");
    if (home.empty()) { // as for many services
        passwd entry{};
        passwd* found = nullptr;
        std::array<char, 4096> buffer{};
        if (getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found) != 0 || found == nullptr) return {};
        home = entry.pw_dir;
    }
    return home / under_home / "clhsm";
}

inline std::filesystem::path clhsm_home() { return user_directory("CLHSM_HOME", "XDG_DATA_HOME", ".local/share"); }

// Creates the directory, if it is missing, for its owner alone.
inline std::error_code make_private_directory(const std::filesystem::path& directory) {
    const std::filesystem::path leaf = directory.has_filename() ? directory : directory.parent_path();
    std::error_code error;
    if (leaf.has_parent_path()) std::filesystem::create_directories(leaf.parent_path(), error);
    if (!error && mkdir(leaf.c_str(), 0700) != 0 && errno != EEXIST) error.assign(errno, std::generic_category());
    return error;
}

} // namespace clhsm
