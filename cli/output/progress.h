#pragma once

#include <chrono>
#include <optional>

namespace clhsm::cli {

// A progress bar on standard error, if that is a terminal and no one is typing the input.
class Progress {
public:
    explicit Progress(bool input_is_typed);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { hide(); }

    void show(std::size_t lines, std::optional<double> fraction);
    void hide();
    // Leaves the bar standing, unless the results are on the terminal too.
    void finish();

private:
    bool is_enabled_;
    bool is_shown_ = false;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace clhsm::cli
