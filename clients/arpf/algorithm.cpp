#include "clients/arpf/algorithm.h"

#include "clients/arpf/refusal.h"
#include "support/text.h"

#include <array>

namespace clhsm::arpf {
namespace {

constexpr std::array<std::string_view, 3> families{"milenage", "tuak", "milenage-256"};
constexpr std::array<std::pair<std::string_view, std::size_t Algorithm::*>, 4> numbers{
    {{"res", &Algorithm::res_size},
     {"ck", &Algorithm::ck_size},
     {"ik", &Algorithm::ik_size},
     {"iterations", &Algorithm::iterations}}};
constexpr std::array<std::pair<std::string_view, bool Algorithm::*>, 2> flags{
    {{"f5**", &Algorithm::has_f5_star_star}, {"op", &Algorithm::has_op}}};

// It may be a key from a wrong column, so it is not quoted.
void require(bool holds, const char* reason) {
    if (!holds) throw Refusal(CLHSM_ARPF_BAD_RECORD, std::string("bad algorithm: ") + reason);
}

void take_setting(Algorithm& algorithm, std::string_view setting) {
    for (const auto& [name, flag] : flags) {
        if (setting == name) return static_cast<void>(algorithm.*flag = true);
    }
    const std::string_view given = take_until(setting, '=');
    for (const auto& [name, number] : numbers) {
        if (given == name) return static_cast<void>(algorithm.*number = parse_number(setting).value_or(0));
    }
    require(false, "its settings are res=N, ck=N, ik=N, iterations=N, f5** and op");
}

// AUTN has room for a MAC of 8 bytes, and a response for 16 (TS 33.102 section 6.3.7).
void check(const Algorithm& given) {
    const bool is_tuak = given.family == CLHSM_AKA_TUAK;
    const auto fits = [&](std::size_t size, std::size_t least, std::size_t most) {
        return size >= least && size <= most && (!is_tuak || std::has_single_bit(size));
    };
    require(given.family != CLHSM_AKA_MILENAGE || (given.res_size == 8 && given.ck_size == 16 && given.ik_size == 16),
            "Milenage has fixed lengths");
    require(fits(given.res_size, 4, 16) && fits(given.ck_size, 16, 32) && fits(given.ik_size, 16, 32),
            "res is from 4 to 16 bytes, and ck and ik from 16 to 32; TUAK's are powers of two");
    require(given.iterations >= 1 && given.iterations <= (is_tuak ? 255 : 1), "only TUAK has iterations, up to 255");
    require(!given.has_f5_star_star || given.family == CLHSM_AKA_MILENAGE_256, "only MILENAGE-256 has f5**");
}

} // namespace

Algorithm Algorithm::parse(std::string_view text) {
    require(text.size() <= CLHSM_ARPF_MAX_NAME, "it has over 64 bytes");
    std::string lower(text);
    for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 0x20) : letter;
    std::string_view rest = lower;
    Algorithm algorithm;
    if (const std::string_view name = trim(take_until(rest, ',')); !name.empty())
        algorithm.family = static_cast<CK_ULONG>(std::ranges::find(families, name) - families.begin());
    require(algorithm.family < families.size(), "it must be milenage, tuak or milenage-256");
    while (!rest.empty()) take_setting(algorithm, trim(take_until(rest, ',')));
    check(algorithm);
    return algorithm;
}

std::string Algorithm::text() const {
    std::string text(families.at(family));
    for (const auto& [name, number] : numbers) {
        if (this->*number != Algorithm().*number) text.append(",").append(name) += "=" + std::to_string(this->*number);
    }
    for (const auto& [name, flag] : flags) {
        if (this->*flag) text.append(",").append(name);
    }
    return text;
}

} // namespace clhsm::arpf
