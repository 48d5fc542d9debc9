#include "emulator/settings/configuration.h"

#include "emulator/settings/toml.h"
#include "support/text.h"
#include "support/text_decoder.h"

#include <cmath>
#include <fstream>

namespace clhsm::emulator {
namespace {

using host::EngineLimits;
using host::Seconds;

constexpr std::size_t max_configuration_size = 65536;

struct LimitKey {
    std::string_view name;
    double least;
    double most;
    bool is_whole;
    const char* takes;
    void (*set)(EngineLimits&, double);
};

constexpr std::array<LimitKey, 6> limit_keys{{
    {"cpu_threads", 1, 1024, true, "a whole number from 1 to 1024",
     [](EngineLimits& limits, double value) { limits.cpu_threads = static_cast<std::size_t>(value); }},
    {"gpu_share", 0.01, 1, false, "a fraction from 0.01 to 1, such as 0.3",
     [](EngineLimits& limits, double value) { limits.gpu_share = value; }},
    {"latency_budget_ms", 0.1, 60000, false, "a number from 0.1 to 60000",
     [](EngineLimits& limits, double value) { limits.latency_budget = Seconds(value / 1000); }},
    {"queue_items", 1, 1 << 30, true, "a whole number from 1 to 1073741824",
     [](EngineLimits& limits, double value) { limits.queue_items = static_cast<std::size_t>(value); }},
    {"device_timeout_ms", 10, 3600000, false, "a number from 10 to 3600000",
     [](EngineLimits& limits, double value) { limits.device_timeout = Seconds(value / 1000); }},
    {"retry_after_ms", 1, 3600000, false, "a number from 1 to 3600000",
     [](EngineLimits& limits, double value) { limits.retry_after = Seconds(value / 1000); }},
}};

[[noreturn]] void refuse_line(const toml::source_region& where, const std::string& why) {
    throw std::runtime_error("line " + std::to_string(where.begin.line) + ": " + why);
}

const LimitKey* limit_named(std::string_view name) {
    const auto* found =
        std::find_if(limit_keys.begin(), limit_keys.end(), [&](const LimitKey& key) { return key.name == name; });
    return found != limit_keys.end() ? found : nullptr;
}

void read_limit(const toml::key& name, const toml::node& node, EngineLimits& limits) {
    const LimitKey* key = limit_named(name.str());
    if (key == nullptr) {
        std::string known;
        for (const LimitKey& other : limit_keys) append_item(known, ", ", other.name);
        refuse_line(name.source(), "[scheduler] has no " + in_quotes(name.str()) + ", only " + known);
    }
    const double value = node.is_number() ? node.value_or(0.0) : 0;
    if (!(value >= key->least && value <= key->most) || (key->is_whole && value != std::floor(value)))
        refuse_line(name.source(),
                    std::string(key->name) + " takes " + key->takes + (node.is_string() ? ", without quotes" : ""));
    key->set(limits, value);
}

void add_servers(std::string_view list, std::vector<std::string>& servers) {
    while (!list.empty()) {
        const std::string_view server = trim(take_until(list, ','));
        if (!server.empty()) servers.emplace_back(server);
    }
}

void read_client_setting(const toml::key& name, const toml::node& node, ClientSettings& client) {
    const auto text = [&](const toml::node& value) {
        if (!value.is_string()) refuse_line(name.source(), std::string(name.str()) + " takes text, in quotes");
        return value.value_or(std::string());
    };
    const auto time = [&](std::int64_t least) {
        const std::int64_t value = node.is_number() ? node.value_or(std::int64_t{0}) : 0;
        if (value < least || value > 600000)
            refuse_line(name.source(),
                        std::string(name.str()) + " takes a whole number from " + std::to_string(least) + " to 600000");
        return std::chrono::milliseconds(value);
    };
    if (name == "servers") {
        if (!node.is_array()) return add_servers(text(node), client.servers);
        for (const toml::node& server : *node.as_array()) add_servers(text(server), client.servers);
    } else if (name == "primary") {
        client.primary = trim(text(node));
    } else if (name == "certificate") {
        client.certificate = text(node);
    } else if (name == "failover_ms") {
        client.failover = time(600);
    } else if (name == "timeout_ms") {
        client.timeout = time(100);
    } else {
        refuse_line(name.source(), "[client] has no " + in_quotes(name.str()) +
                                       ", only servers, primary, certificate, failover_ms, timeout_ms");
    }
}

void read_audit_setting(const toml::key& name, const toml::node& node, std::string& syslog) {
    constexpr std::size_t longest_socket_path = 107;
    if (name != "syslog") refuse_line(name.source(), "[audit] has no " + in_quotes(name.str()) + ", only syslog");
    syslog = node.is_boolean() && node.value_or(false) ? "/dev/log" : node.value_or(std::string());
    if (!node.is_boolean() && (!syslog.starts_with('/') || syslog.size() > longest_socket_path))
        refuse_line(name.source(), "syslog takes true, false, or a socket's full path of up to 107 bytes, in quotes");
}

// Editors leave old line endings and no-break spaces, neither of which TOML takes.
std::string tidied(std::string_view text) {
    std::string tidy;
    while (!text.empty()) {
        const bool is_pair = text.starts_with("\r\n") || text.starts_with("\u00a0");
        tidy += text.front() == '\r' ? '\n' : is_pair ? ' ' : text.front();
        text.remove_prefix(is_pair ? 2 : 1);
    }
    return tidy;
}

// The parser takes stack for each part of a dotted name, and the caller's thread may have little.
void refuse_deep_names(std::string_view text) {
    std::ptrdiff_t dots = 0;
    for (std::size_t number = 1; !text.empty(); number++) {
        const std::string_view line = trim(take_until(text, '\n'));
        if (!line.starts_with('#')) dots += std::count(line.begin(), line.end(), '.');
        if (dots > 200)
            throw std::runtime_error("line " + std::to_string(number) + ": the settings have over 200 dots");
    }
}

Configuration read_configuration_file(const std::filesystem::path& home) {
    const std::filesystem::path path = home / "clhsm.toml";
    std::error_code ignored;
    if (home.empty() || !std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) return {};
    try {
        if (!std::filesystem::is_regular_file(path, ignored)) throw std::runtime_error("it is not a file");
        std::string bytes(max_configuration_size + 1, '\0');
        std::ifstream file(path, std::ios::binary);
        bytes.resize(static_cast<std::size_t>(file.read(bytes.data(), std::ssize(bytes)).gcount()));
        if (bytes.size() > max_configuration_size) throw std::runtime_error("it is longer than 65,536 bytes");
        if (!file.eof()) throw std::runtime_error("it cannot be read");
        return parse_configuration(text_of(read_as_text(bytes_of(bytes))));
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(in_quotes(path.string()) + ": " + error.what());
    }
}

} // namespace

Configuration parse_configuration(std::string_view text) try {
    Configuration configuration;
    const std::string tidy = tidied(text);
    refuse_deep_names(tidy);
    const toml::table file = toml::parse(tidy);
    for (const auto& [name, node] : file) {
        if (limit_named(name.str()) != nullptr || name == "servers" || name == "syslog") {
            refuse_line(name.source(), std::string(name.str()) + " belongs under a line that says " +
                                           (name == "servers"  ? "[client]"
                                            : name == "syslog" ? "[audit]"
                                                               : "[scheduler]"));
        }
        if ((name != "scheduler" && name != "client" && name != "audit") || !node.is_table())
            refuse_line(name.source(),
                        in_quotes(name.str()) + " is unknown; the tables are [scheduler], [client] and [audit]");
        for (const auto& [key, value] : *node.as_table()) {
            if (name == "client") read_client_setting(key, value, configuration.client);
            if (name == "audit") read_audit_setting(key, value, configuration.syslog);
            if (name == "scheduler") read_limit(key, value, configuration.limits);
        }
    }
    return configuration;
} catch (const toml::parse_error& error) {
    refuse_line(error.source(), printable(error.description()));
}

Configuration read_configuration(const std::filesystem::path& home) {
    Configuration configuration = read_configuration_file(home);
    ClientSettings& client = configuration.client;
    if (!home.empty()) client.home = std::filesystem::absolute(home);
    if (!client.certificate.empty()) client.certificate = home / client.certificate;
    if (const std::string_view file = environment("CLHSM_CLIENT_CERT"); !file.empty()) client.certificate = file;
    if (const std::string_view list = environment("CLHSM_SERVER"); !list.empty()) {
        client.servers.clear();
        client.primary.clear();
        add_servers(list, client.servers);
        if (client.servers.empty()) throw std::runtime_error("CLHSM_SERVER is set, but names no server");
    }
    return configuration;
}

} // namespace clhsm::emulator
