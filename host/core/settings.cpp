#include "host/core/settings.h"

#include "support/cores.h"
#include "support/paths.h"
#include "support/text.h"

#include <atomic>
#include <cstdio>

namespace clhsm::host {
namespace {

struct NumericSetting {
    std::string_view name;
    std::size_t Tuning::*member;
    std::size_t limit;
};

constexpr std::array<NumericSetting, 5> numeric_settings{{
    {"lanes", &Tuning::lanes, 8},
    {"group", &Tuning::group, 1024},
    {"chunk", &Tuning::chunk, std::size_t{1} << 20},
    {"threads", &Tuning::threads, 1024},
    {"queues", &Tuning::queues, 64},
}};

bool apply(Tuning& tuning, std::string_view name, std::string_view text) {
    for (const FieldForm form : {FieldForm::f64, FieldForm::i32, FieldForm::u52}) {
        if (name == "field" && text == name_of(form)) {
            tuning.form = form;
            return true;
        }
    }
    if (name == "ipsec-mb") {
        tuning.uses_ipsec_mb = text == "on";
        return text == "on" || text == "off";
    }
    if (name == "tables") {
        tuning.key_tables = parse_number(text).value_or(SIZE_MAX);
        return tuning.key_tables <= std::size_t{1} << 20;
    }
    const std::size_t number = parse_number(text).value_or(0);
    for (const NumericSetting& setting : numeric_settings) {
        if (name == setting.name && number >= 1 && number <= setting.limit) {
            tuning.*setting.member = number;
            return (tuning.lanes & (tuning.lanes - 1)) == 0;
        }
    }
    return false;
}

std::atomic<void (*)(std::string_view) noexcept> log_sink{nullptr};

} // namespace

void redirect_log(void (*sink)(std::string_view) noexcept) { log_sink = sink; }

std::filesystem::path default_cache_directory() { return user_directory("CLHSM_CACHE", "XDG_CACHE_HOME", ".cache"); }

void log_if_enabled(std::string_view message) noexcept {
    if (!environment("CLHSM_LOG").empty()) log_warning(message);
}

void log_warning(std::string_view message) noexcept {
    if (environment("CLHSM_LOG") == "0") return;
    if (const auto sink = log_sink.load()) return sink(message);
    static_cast<void>(std::fprintf(stderr, "clhsm: %.*s\n", static_cast<int>(message.size()), message.data()));
}

Tuning Tuning::parse(std::string_view text) {
    Tuning tuning;
    while (!text.empty()) {
        const std::string_view entry = trim(take_until(text, ','));
        std::string_view rest = entry;
        const std::string_view name = take_until(rest, '=');
        if (!apply(tuning, trim(name), trim(rest))) {
            throw std::invalid_argument(
                "CLHSM_TUNING has " + in_quotes(entry) +
                "; it takes field=double|integer|ifma, lanes=1|2|4|8, group=1..1024, "
                "chunk=1..1048576, threads=1..1024, queues=1..64, tables=0..1048576 and ipsec-mb=on|off");
        }
    }
    return tuning;
}

std::string Tuning::text() const {
    std::string list = form ? "field=" + std::string(name_of(*form)) : "";
    for (const NumericSetting& setting : numeric_settings) {
        if (this->*setting.member != 0)
            append_item(list, ",", std::string(setting.name) + "=" + std::to_string(this->*setting.member));
    }
    return list;
}

Tuning Tuning::or_else(Tuning other) const {
    if (form) other.form = form;
    for (const NumericSetting& setting : numeric_settings) {
        if (this->*setting.member != 0) other.*setting.member = this->*setting.member;
    }
    return other;
}

std::size_t Settings::host_threads() const {
    return may_start_threads ? std::min(tuning.threads != 0 ? tuning.threads : usable_cores(), limits.cpu_threads) : 1;
}

Settings Settings::from_environment() {
    Settings settings;
    if (const std::string_view device = trim(environment("CLHSM_DEVICE")); !device.empty()) settings.device = device;
    settings.tuning = Tuning::parse(environment("CLHSM_TUNING"));
    settings.cache = default_cache_directory();
    return settings;
}

} // namespace clhsm::host
