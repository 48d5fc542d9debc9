#include "network/server/log.h"

#include "host/threads/clock.h"
#include "support/handles.h"
#include "support/patience.h"
#include "support/signals.h"
#include "support/utc.h"

#include <poll.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <condition_variable>
#include <deque>

namespace clhsm::server {
namespace {

constexpr std::size_t lines_a_second = 50;
constexpr std::size_t most_waiting_lines = 256;

struct Flow {
    std::time_t second = 0;
    std::size_t lines = 0;
    std::size_t left_out = 0;
};

struct Log {
    std::mutex mutex;
    std::condition_variable added;
    std::array<Flow, 3> flows;
    std::size_t left_out = 0;
    std::deque<std::pair<host::Clock::time_point, std::string>> waiting; // the first is being written
    bool has_writer = false;
};

Log& the_log() {
    static const Immortal<Log> one;
    return *one;
}

// Not through stdio, whose lock would keep the process from exiting.
bool write_line(std::string_view line) {
    while (!line.empty()) {
        const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
        pollfd room{STDERR_FILENO, POLLOUT, 0};
        if (written < 0 && (errno != EAGAIN || poll(&room, 1, -1) < 0)) return false;
        line.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
    }
    return true;
}

[[noreturn]] void write_lines() {
    Log& own = the_log();
    for (std::unique_lock lock(own.mutex);; own.waiting.pop_front()) {
        own.added.wait(lock, [&] { return !own.waiting.empty(); });
        const std::string& line = own.waiting.front().second;
        lock.unlock();
        const bool is_written = write_line(line);
        lock.lock();
        if (!is_written) own.left_out++;
    }
}

} // namespace

void log(Level level, const char* event, Fields fields) noexcept try {
    Log& own = the_log();
    const auto now = static_cast<std::int64_t>(microseconds_since_1970());
    const std::lock_guard lock(own.mutex);
    Flow& flow = own.flows.at(static_cast<std::size_t>(level));
    if (std::exchange(flow.second, now / 1000000) != now / 1000000) flow.lines = 0;
    // Errors have room of their own, so that chatter does not push them out.
    if (++flow.lines > lines_a_second || own.waiting.size() >= most_waiting_lines * (level == Level::error ? 2 : 1)) {
        flow.left_out++;
        own.left_out++;
        return;
    }
    nlohmann::ordered_json line{{"time", utc_with_fraction(now, 3)},
                                {"level", std::array{"info", "warning", "error"}.at(static_cast<std::size_t>(level))},
                                {"event", event}};
    for (const auto& [name, value] : fields) line[name] = value;
    if (flow.left_out != 0) line["lines_left_out"] = std::exchange(flow.left_out, 0);
    own.waiting.emplace_back(host::Clock::now(),
                             line.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n');
    own.added.notify_one();
    if (own.has_writer) return;
    const BlockedSignals blocked;
    std::thread(write_lines).detach();
    own.has_writer = true;
} catch (const std::exception&) {
    return; // there is nowhere left to say so
}

std::size_t log_lines_left_out() {
    const std::lock_guard lock(the_log().mutex);
    return the_log().left_out;
}

bool is_log_stuck() {
    Log& own = the_log();
    const std::lock_guard lock(own.mutex);
    return !own.waiting.empty() && host::Clock::now() - own.waiting.front().first > std::chrono::seconds(1);
}

void flush_log() {
    keep_trying(std::chrono::milliseconds(500), std::chrono::milliseconds(1), [] {
        const std::lock_guard lock(the_log().mutex);
        return the_log().waiting.empty();
    });
}

} // namespace clhsm::server
