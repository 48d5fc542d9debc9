// Reading files as people save them: any line ending, a byte-order mark, UTF-16, stray spaces and quotes.
#pragma once

#include "clients/text/loose_values.h"
#include "support/text_decoder.h"

#include <optional>
#include <string>

namespace clhsm::cli {

// A file, or standard input for an empty path or "-". Failures are thrown as std::runtime_error.
class InputFile {
public:
    explicit InputFile(const std::string& path);
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    // Empty at the end. Valid until the next call.
    ByteView read_some();
    // Up to so many of the next bytes, which are then still to be read.
    ByteView peek(std::size_t size);
    // As read_some, but into the caller's memory. Returns the size.
    std::size_t read_into(ByteSpan room);
    // Throws if there is more than `limit`.
    Secret read_all(std::size_t limit);
    // False if a writer has paused. A reader with nothing in hand waits longer, so as not to wake for nothing.
    bool is_ready(bool is_idle = false) const;
    // Of a regular file.
    std::optional<std::size_t> size() const;
    // From 0 to 1, if the size is known.
    std::optional<double> fraction_read() const;
    bool is_terminal() const;
    const std::string& name() const { return name_; }

private:
    [[noreturn]] void fail() const;
    std::size_t read_descriptor(ByteSpan room) const;
    bool poll_descriptor(bool is_idle) const;

    std::string name_;
    int descriptor_ = 0;
    Secret buffer_;
    Bytes peeked_;
    bool has_peeked_at_end_ = false; // a terminal reports its end only once
};

} // namespace clhsm::cli
