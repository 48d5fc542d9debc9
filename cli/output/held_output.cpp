#include "cli/output/held_output.h"

#include "cli/output/list_filter.h"
#include "support/text.h"

#include <fcntl.h>
#include <unistd.h>

#include <iostream>
#include <system_error>

namespace clhsm::cli {
namespace {

constexpr std::size_t most_reasons = 20;

} // namespace

// Not /tmp, which is memory on many systems.
HeldOutput::HeldOutput(const InputFile& input)
    : input_(input),
      progress_(input.is_terminal()),
      folder_(environment("TMPDIR").empty() ? "/var/tmp" : environment("TMPDIR")) {
    std::string name = folder_ + "/clhsm-XXXXXX";
    file_ = mkostemp(name.data(), O_CLOEXEC);
    if (file_ < 0) fail();
    unlink(name.c_str());
    progress_.show(0, input.fraction_read());
}

HeldOutput::~HeldOutput() { close(file_); }

void HeldOutput::fail() const {
    throw std::system_error(
        errno, std::generic_category(),
        "cannot keep the output in " + in_quotes(folder_) + ", for which TMPDIR can name another folder");
}

void HeldOutput::add(std::string_view text, std::size_t lines_read) {
    while (!text.empty() && !has_refused()) {
        const ssize_t written = write(file_, text.data(), text.size());
        if (written < 0) fail();
        text.remove_prefix(static_cast<std::size_t>(written));
    }
    progress_.show(lines_read, input_.fraction_read());
}

void HeldOutput::refuse(std::size_t line, std::string reason) {
    refused_++;
    first_reasons_.emplace(line, std::move(reason));
    if (first_reasons_.size() > most_reasons) first_reasons_.erase(std::prev(first_reasons_.end()));
}

ExitStatus HeldOutput::finish() {
    if (has_refused()) {
        progress_.hide();
        for (const auto& [line, reason] : first_reasons_)
            std::cerr << "clhsm: " << input_.name() << ", line " << line << ": " << reason << '\n';
        std::cerr << "clhsm: " << with_commas(static_cast<double>(refused_))
                  << (refused_ == 1 ? " row is" : " rows are") << " bad, so no record was printed\n";
        return some_refused;
    }
    progress_.finish();
    progress_.hide();
    std::string piece(std::size_t{1} << 20, '\0');
    for (off_t at = 0;;) {
        const ssize_t size = pread(file_, piece.data(), piece.size(), at);
        if (size < 0) fail();
        if (size == 0) return all_good;
        print({piece.data(), static_cast<std::size_t>(size)});
        at += size;
    }
}

} // namespace clhsm::cli
