// Notices any change to an SQLite file, cheaply enough to ask at each use of a key.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>

namespace clhsm::emulator {

class FileWatch {
public:
    explicit FileWatch(const std::filesystem::path& path) : path_(path), log_path_(path_ + "-wal") {}

    // Closing any descriptor of a file drops all of the process's locks on it, so none may be held during these two.
    // False, with errno set, if the file cannot be opened.
    bool open();
    void close();
    // Call it after each change: another program may have switched the file to a write-ahead log.
    void read_mode();

    // Any number of threads may call it at once.
    std::uint64_t stamp() const;

private:
    bool may_look_up() const;

    std::string path_;
    std::string log_path_;
    std::atomic<int> descriptor_{-1};
    std::atomic<bool> has_log_{false};
    mutable std::atomic<std::uint64_t> doubts_{0};
    mutable std::atomic<std::uint64_t> status_{0}; // at the last look
    mutable std::atomic<std::int64_t> millisecond_{0};
    mutable std::atomic<unsigned> looks_{0}; // within it
};

} // namespace clhsm::emulator
