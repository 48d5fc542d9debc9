#include "cli/input/input.h"

#include "support/text.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace clhsm::cli {
namespace {

constexpr std::size_t read_size = 65536;
// Long enough for a busy writer to refill a pipe, and too short for a person to notice.
constexpr int pause_ms = 20;

} // namespace

InputFile::InputFile(const std::string& path) : name_("standard input"), buffer_(read_size) {
    if (path.empty() || path == "-") return;
    name_ = in_quotes(path);
    descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail();
}

InputFile::~InputFile() {
    if (descriptor_ != STDIN_FILENO) close(descriptor_);
}

void InputFile::fail() const { throw std::system_error(errno, std::generic_category(), "cannot read " + name_); }

ByteView InputFile::read_some() { return ByteView(buffer_).first(read_into(buffer_)); }

ByteView InputFile::peek(std::size_t size) {
    while (peeked_.size() < size && !has_peeked_at_end_) {
        const std::size_t more = read_descriptor(ByteSpan(buffer_).first(size - peeked_.size()));
        append(peeked_, ByteView(buffer_).first(more));
        has_peeked_at_end_ = more == 0;
    }
    return ByteView(peeked_).first(std::min(size, peeked_.size()));
}

std::size_t InputFile::read_into(ByteSpan room) {
    if (peeked_.empty()) return has_peeked_at_end_ ? 0 : read_descriptor(room);
    const std::size_t size = std::min(room.size(), peeked_.size());
    std::copy_n(peeked_.begin(), size, room.begin());
    peeked_.erase(peeked_.begin(), peeked_.begin() + static_cast<std::ptrdiff_t>(size));
    return size;
}

std::size_t InputFile::read_descriptor(ByteSpan room) const {
    while (true) {
        const ssize_t size = read(descriptor_, room.data(), room.size());
        if (size >= 0) return static_cast<std::size_t>(size);
        if (errno != EINTR && errno != EAGAIN) fail();
        poll_descriptor(true); // waits a little, for a descriptor that was left non-blocking
    }
}

Secret InputFile::read_all(std::size_t limit) {
    Secret all;
    for (ByteView piece = read_some(); !piece.empty(); piece = read_some()) {
        append(all, piece);
        if (all.size() > limit)
            throw std::runtime_error(name_ + " is too large: the limit is " + std::to_string(limit) + " bytes");
    }
    return all;
}

bool InputFile::is_ready(bool is_idle) const {
    return !peeked_.empty() || has_peeked_at_end_ || poll_descriptor(is_idle);
}

bool InputFile::poll_descriptor(bool is_idle) const {
    pollfd wanted{descriptor_, POLLIN, 0};
    return poll(&wanted, 1, is_idle ? 1000 : pause_ms) != 0;
}

bool InputFile::is_terminal() const { return isatty(descriptor_) == 1; }

std::optional<std::size_t> InputFile::size() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return status.st_size;
}

std::optional<double> InputFile::fraction_read() const {
    const std::size_t whole = size().value_or(0);
    if (whole == 0) return std::nullopt;
    return std::min(1.0, static_cast<double>(lseek(descriptor_, 0, SEEK_CUR)) / static_cast<double>(whole));
}

} // namespace clhsm::cli
