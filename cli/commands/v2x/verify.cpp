// Verdicts on vehicles' messages, from a file or as they arrive.
#include "cli/access/library_call.h"
#include "cli/access/token_uri.h"
#include "cli/commands/v2x/roadside_unit.h"
#include "cli/commands/v2x/verdict_lines.h"
#include "cli/input/capture.h"
#include "cli/input/live_frames.h"
#include "cli/input/pin.h"
#include "cli/input/signal_queue.h"
#include "cli/output/list_filter.h"
#include "support/periodic.h"

#include <unistd.h>

#include <iostream>

namespace clhsm::cli {
namespace {

std::vector<clhsm_rsu_result> verdicts_on(clhsm_rsu* unit, std::span<const clhsm_rsu_message> messages) {
    std::vector<clhsm_rsu_result> results(messages.size());
    call_library(clhsm_rsu_verify, unit, messages.data(), messages.size(), results.data());
    return results;
}

// Numbers the frames from 1, and prints nothing for those of other protocols.
class FramePrinter {
public:
    FramePrinter(clhsm_rsu* unit, const VerifyOptions& options, VerdictLines& lines)
        : unit_(unit), options_(options), lines_(lines) {}

    void take(std::span<clhsm_rsu_message> run) {
        for (clhsm_rsu_message& frame : run) frame.time = options_.is_at_capture_time ? frame.time : options_.time;
        std::string text;
        for (const clhsm_rsu_result& result : verdicts_on(unit_, run)) {
            frames_++;
            if (result.verdict != CLHSM_RSU_OTHER_TRAFFIC && lines_.count() < options_.count)
                text.append(lines_.line_for(result, frames_)).push_back('\n');
        }
        print(text);
    }
    std::size_t frames() const { return frames_; }

private:
    clhsm_rsu* unit_;
    const VerifyOptions& options_;
    VerdictLines& lines_;
    std::size_t frames_ = 0;
};

void verify_capture(InputFile& input, clhsm_rsu* unit, const VerifyOptions& options, VerdictLines& verdicts) {
    FramePrinter printer(unit, options, verdicts);
    read_capture(input, [&](std::span<clhsm_rsu_message> run) { printer.take(run); });
    if (verdicts.count() == 0 && printer.frames() != 0)
        std::cerr << "clhsm: warning: no frame has GeoNetworking or WSMP in it\n";
}

void verify_lines(InputFile& input, clhsm_rsu* unit, const VerifyOptions& options, VerdictLines& verdicts) {
    if (options.is_at_capture_time) throw std::runtime_error("lines of hex have no times; give --at a date and time");
    static const std::string too_long = ListForm().line_is_too_long(); // the summary points to it
    Transform verifying = [&](std::span<const std::string_view> lines, const Reply& reply) {
        std::vector<std::optional<Bytes>> decoded(lines.size());
        std::vector<clhsm_rsu_message> messages(lines.size());
        for (std::size_t i = 0; i < lines.size(); i++) {
            if (const std::optional<Bytes>& bytes = decoded[i] = bytes_of_line(lines[i]))
                messages[i] = {bytes->data(), bytes->size(), options.time, CLHSM_RSU_ANY_HEADER};
        }
        std::vector<clhsm_rsu_result> results = verdicts_on(unit, messages);
        for (std::size_t i = 0; i < lines.size(); i++) {
            if (!decoded[i]) results[i].detail = "the line is not hex";
            if (lines[i].empty()) results[i].detail = too_long.c_str();
            reply(is_refusal(results[i].verdict), verdicts.line_for(results[i]));
        }
    };
    filter_list(input, [&] { return verifying; }, {.needs_order = true, .words_own_refusals = true});
}

// Only another module may need a token and its PIN.
RoadsideUnit open_for(const VerifyOptions& options) {
    const std::string uri = options.uri.empty() ? "" : TokenAddress(options).uri;
    return open_unit(options, uri,
                     options.pin_file.empty() ? std::nullopt : std::optional(read_pin(user_pin, options.pin_file)));
}

void verify_file(const VerifyOptions& options, VerdictLines& verdicts) {
    if (options.count != SIZE_MAX) throw std::runtime_error("--count needs --udp or --interface");
    InputFile input(options.file);
    const RoadsideUnit unit = open_for(options);
    (is_capture(input) ? verify_capture : verify_lines)(input, unit.get(), options, verdicts);
    if (options.sums_up) std::cerr << verdicts.summary(0);
}

void reload(clhsm_rsu* unit, const VerifyOptions& options) {
    try {
        load_sources(unit, options);
        std::cerr << "clhsm: reloaded\n";
    } catch (const std::exception& error) {
        std::cerr << std::string("clhsm: not reloaded, so all stays as it was: ") + error.what() + "\n";
    }
}

void verify_live(const VerifyOptions& options, VerdictLines& verdicts) {
    const SignalQueue signals{SIGHUP, SIGINT, SIGTERM, SIGUSR1}; // before a driver starts threads that would get them
    const RoadsideUnit unit = open_for(options);
    const std::unique_ptr<LiveFrames> source =
        options.interface.empty() ? listen_to_udp(options.udp_address) : listen_to_interface(options.interface);
    std::atomic<bool> is_stale{false};
    Periodic reloader([&] {
        if (is_stale.exchange(false)) reload(unit.get(), options);
        return Periodic::until_woken;
    });
    std::cerr << "clhsm: listening on " + source->name() + "\n";

    FramePrinter printer(unit.get(), options, verdicts);
    while (verdicts.count() < options.count) {
        const int signal = signals.wait_beside(source->descriptor());
        if (signal == SIGINT || signal == SIGTERM) break;
        if (signal == SIGUSR1) std::cerr << verdicts.summary(source->lost());
        if (signal == SIGHUP) {
            is_stale = true;
            reloader.wake();
        }
        printer.take(source->take());
    }
    std::cerr << verdicts.summary(source->lost());
}

} // namespace

ExitStatus v2x_verify(const VerifyOptions& options) {
    VerdictLines verdicts(options.json, options.says_why);
    (options.udp_address.empty() && options.interface.empty() ? verify_file : verify_live)(options, verdicts);
    if (!verdicts.has_refused()) return all_good;
    if (options.sources.empty() && !options.is_signature_only && isatty(STDERR_FILENO) == 1)
        std::cerr << "clhsm: no message can be valid without --trust or --signature-only\n";
    return some_refused;
}

} // namespace clhsm::cli
