#include "network/server/log.h"

#include "support/handles.h"
#include "support/utc.h"

#include <nlohmann/json.hpp>

#include <chrono>
#include <cstdio>
#include <mutex>

namespace clhsm::server {
namespace {

constexpr std::size_t lines_a_second = 50;

struct Flow {
    std::time_t second = 0;
    std::size_t lines = 0;
    std::size_t left_out = 0;
};

} // namespace

void log(Level level, const char* event, Fields fields) noexcept try {
    static const Immortal<std::mutex> mutex;
    static std::array<Flow, 3> flows;
    const auto now = std::chrono::system_clock::now();
    const std::lock_guard lock(*mutex);
    Flow& flow = flows.at(static_cast<std::size_t>(level));
    const std::time_t second = std::chrono::system_clock::to_time_t(now);
    if (std::exchange(flow.second, second) != second) flow.lines = 0;
    if (++flow.lines > lines_a_second) {
        flow.left_out++;
        return;
    }
    nlohmann::ordered_json line{{"time", utc_with_fraction(now.time_since_epoch() / std::chrono::microseconds(1), 3)},
                                {"level", std::array{"info", "warning", "error"}.at(static_cast<std::size_t>(level))},
                                {"event", event}};
    for (const auto& [name, value] : fields) line[name] = value;
    if (flow.left_out != 0) line["lines_left_out"] = std::exchange(flow.left_out, 0);
    const std::string text = line.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
    static_cast<void>(std::fputs(text.c_str(), stderr));
} catch (const std::exception&) {
    return; // there is nowhere left to say so
}

} // namespace clhsm::server
