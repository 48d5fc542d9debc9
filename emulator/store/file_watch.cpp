#include "emulator/store/file_watch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <ctime>

namespace clhsm::emulator {
namespace {

// Places in SQLite's header.
constexpr off_t write_version_at = 18;
constexpr off_t change_counter_at = 24;

template <class Number>
void mix(std::uint64_t& stamp, Number number) {
    stamp = (stamp ^ stamp >> 29 ^ static_cast<std::uint64_t>(number)) * 0x9e3779b97f4a7c15;
}

// Returns whether the file changed so lately that another change might get the same time.
bool mix_status(std::uint64_t& stamp, const std::string& path) {
    struct stat file {};
    if (stat(path.c_str(), &file) != 0) return false;
    mix(stamp, file.st_dev);
    mix(stamp, file.st_ino);
    mix(stamp, file.st_size);
    mix(stamp, file.st_ctim.tv_sec);
    mix(stamp, file.st_ctim.tv_nsec);
    return std::time(nullptr) <= file.st_ctim.tv_sec + 2;
}

} // namespace

// Other threads may be reading the descriptor, so it keeps its number.
bool FileWatch::open() {
    const int fresh = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
    if (fresh < 0) return false;
    if (descriptor_ < 0) {
        descriptor_ = fresh;
    } else {
        dup3(fresh, descriptor_, O_CLOEXEC);
        ::close(fresh);
    }
    return true;
}

void FileWatch::close() {
    if (descriptor_ >= 0) ::close(descriptor_.exchange(-1));
}

void FileWatch::read_mode() {
    std::uint8_t version = 0;
    has_log_ = pread(descriptor_, &version, 1, write_version_at) == 1 && version == 2;
}

// Finding a file by its name takes locks that all threads share, so under load that is done a few times a millisecond.
bool FileWatch::may_look_up() const {
    constexpr unsigned most_in_a_millisecond = 8;
    const auto now = std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
    if (millisecond_.load(std::memory_order_relaxed) != now && millisecond_.exchange(now) != now) looks_ = 0;
    return looks_.load(std::memory_order_relaxed) < most_in_a_millisecond && looks_++ < most_in_a_millisecond;
}

std::uint64_t FileWatch::stamp() const {
    std::uint64_t stamp = 1;
    if (has_log_) {
        // The change counter stands still while there is a log, so after a recent write nothing can be assumed.
        const bool is_recent = mix_status(stamp, path_);
        if (mix_status(stamp, log_path_) || is_recent) mix(stamp, ++doubts_);
        return stamp;
    }
    if (may_look_up()) {
        mix_status(stamp, path_);
        status_ = stamp;
    } else {
        stamp = status_;
    }
    std::uint32_t counter = 0;
    if (pread(descriptor_, &counter, sizeof counter, change_counter_at) > 0) mix(stamp, counter);
    return stamp;
}

} // namespace clhsm::emulator
