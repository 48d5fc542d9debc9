// Output that is printed whole or not at all, and the bad lines that hold it back.
#pragma once

#include "cli/access/options.h"
#include "cli/input/input.h"
#include "cli/output/progress.h"

#include <map>

namespace clhsm::cli {

// It waits in a file with no name, in TMPDIR or /var/tmp. Failures are thrown as std::runtime_error.
class HeldOutput {
public:
    explicit HeldOutput(const InputFile& input);
    HeldOutput(const HeldOutput&) = delete;
    HeldOutput& operator=(const HeldOutput&) = delete;
    ~HeldOutput();

    void add(std::string_view text, std::size_t lines_read);
    void refuse(std::size_t line, std::string reason);
    bool has_refused() const { return refused_ != 0; }
    // Prints all, or else the first bad lines' numbers and reasons.
    ExitStatus finish();

private:
    [[noreturn]] void fail() const;

    const InputFile& input_;
    Progress progress_;
    std::string folder_;
    int file_;
    std::map<std::size_t, std::string> first_reasons_;
    std::size_t refused_ = 0;
};

} // namespace clhsm::cli
