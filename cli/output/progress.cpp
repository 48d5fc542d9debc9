#include "cli/output/progress.h"

#include "support/text.h"

#include <unistd.h>

#include <iostream>

namespace clhsm::cli {

Progress::Progress(bool input_is_typed) : is_enabled_(isatty(STDERR_FILENO) == 1 && !input_is_typed) {}

void Progress::show(std::size_t lines, std::optional<double> fraction) {
    if (!is_enabled_) return;
    constexpr std::size_t width = 24;
    std::string bar;
    if (fraction) {
        const auto filled = static_cast<std::size_t>(*fraction * width);
        bar = "[" + std::string(filled, '#') + std::string(width - filled, '.') + "] " +
              std::to_string(static_cast<int>(*fraction * 100)) + "%  ";
    }
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start_;
    bar += with_commas(static_cast<double>(lines)) + " lines";
    if (lines > 0) bar += "  " + with_commas(static_cast<double>(lines) / time.count()) + "/s";
    std::cerr << '\r' + bar + "\x1b[K";
    is_shown_ = true;
}

void Progress::hide() {
    if (is_shown_) std::cerr << "\r\x1b[K";
    is_shown_ = false;
}

void Progress::finish() {
    if (!is_shown_ || isatty(STDOUT_FILENO) == 1) return;
    std::cerr << '\n';
    is_shown_ = false;
}

} // namespace clhsm::cli
