#include "network/trust/wrong_pins.h"

#include "support/utc.h"
#include "support/whole_file.h"

#include <nlohmann/json.hpp>

namespace clhsm::network {
namespace {

std::uint64_t last_of(const WrongPins::Run& run) {
    return std::max({run.cleared, run.locked, run.attempts.empty() ? 0 : *run.attempts.rbegin()});
}

} // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WrongPins::Key, fingerprint, serial, role)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WrongPins::Run, cleared, locked, attempts)

std::uint64_t WrongPins::count(const Key& key, std::uint64_t limit) const {
    const auto found = runs_.find(key);
    if (found == runs_.end()) return 0;
    const Run& run = found->second;
    return run.locked > run.cleared ? limit : std::min<std::uint64_t>(run.attempts.size(), limit);
}

void WrongPins::add(const Key& key) {
    Run& run = runs_[key];
    run.attempts.insert(std::max(microseconds_since_1970(), last_of(run) + 1));
}

void WrongPins::lock_if_at(const Key& key, std::uint64_t limit) {
    const auto found = runs_.find(key);
    if (found != runs_.end() && found->second.attempts.size() >= limit) found->second.locked = last_of(found->second);
}

bool WrongPins::clear(const std::function<bool(const Key&)>& is_chosen) {
    bool has_cleared = false;
    for (auto& [key, run] : runs_) {
        if (last_of(run) == run.cleared || !is_chosen(key)) continue;
        run = {last_of(run), 0, {}};
        has_cleared = true;
    }
    return has_cleared;
}

std::set<std::string> WrongPins::locked_certificates() const {
    std::set<std::string> locked;
    for (const auto& [key, run] : runs_) {
        if (run.locked > run.cleared) locked.insert(key.fingerprint);
    }
    return locked;
}

void WrongPins::merge(const WrongPins& other) {
    for (const auto& [key, theirs] : other.runs_) {
        Run& run = runs_[key];
        run.cleared = std::max(run.cleared, theirs.cleared);
        run.locked = std::max(run.locked, theirs.locked);
        if (run.locked <= run.cleared) run.locked = 0;
        run.attempts.insert(theirs.attempts.begin(), theirs.attempts.end());
        run.attempts.erase(run.attempts.begin(), run.attempts.upper_bound(run.cleared));
    }
}

WrongPins WrongPins::parse(std::string_view text) try {
    WrongPins read;
    if (text.empty()) return read;
    const auto file = nlohmann::json::parse(text);
    if (file.at("version") != 1) throw std::runtime_error("wrong-pins.json is from a later version of clhsm");
    file.at("runs").get_to(read.runs_);
    // So that no member can name an attempt after which there is no other.
    std::erase_if(read.runs_, [](const auto& entry) { return last_of(entry.second) > INT64_MAX; });
    return read;
} catch (const nlohmann::json::exception& error) {
    throw std::runtime_error("wrong-pins.json is damaged: " + printable(error.what()));
}

std::string WrongPins::text() const { return nlohmann::json{{"version", 1}, {"runs", runs_}}.dump() + "\n"; }

WrongPins WrongPins::read(const std::filesystem::path& home) {
    return parse(read_text_if_present(file(home), std::size_t{1} << 24));
}

void WrongPins::write(const std::filesystem::path& home) const {
    write_whole_file(file(home), bytes_of(text()), IfPresent::replace);
}

} // namespace clhsm::network
