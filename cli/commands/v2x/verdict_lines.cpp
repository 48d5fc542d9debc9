#include "cli/commands/v2x/verdict_lines.h"

#include "support/text.h"
#include "support/utc.h"

#include <nlohmann/json.hpp>

namespace clhsm::cli {
namespace {

bool names_certificate(const clhsm_rsu_result& result) {
    return std::ranges::any_of(result.certificate, std::identity());
}

std::string json_for(const clhsm_rsu_result& result, std::size_t frame) {
    nlohmann::ordered_json object;
    if (frame != 0) object["frame"] = frame;
    object["verdict"] = clhsm_rsu_verdict_name(result.verdict);
    if (is_refusal(result.verdict)) object["detail"] = result.detail;
    if (names_certificate(result))
        object[result.is_wanted != 0 ? "wanted" : "certificate"] = to_hex(result.certificate);
    if (result.list != nullptr) object["list"] = result.list;
    if (result.verdict == CLHSM_RSU_MALFORMED || result.verdict == CLHSM_RSU_CERTIFICATES) return object.dump();
    object["psid"] = result.psid;
    object["signer"] = to_hex(result.signer);
    if (result.generation_time != 0) object["generated"] = utc_with_fraction(result.generation_time, 6);
    if (result.verdict != CLHSM_RSU_VALID) return object.dump();
    if (result.needs_location != 0) object["needs_location"] = true;
    if (result.assurance_level != 0) object["assurance_level"] = result.assurance_level >> 5;
    object["ssp"] = to_hex(ByteView(result.ssp).first(std::min<std::size_t>(result.ssp_size, sizeof result.ssp)));
    if (result.payload != nullptr)
        object[result.is_nested != 0 ? "nested" : "payload"] = to_hex({result.payload, result.payload_size});
    return object.dump();
}

std::string why(const clhsm_rsu_result& result) {
    std::string names;
    if (names_certificate(result))
        names = (result.is_wanted != 0 ? "missing " : "certificate ") + to_hex(result.certificate);
    if (result.list != nullptr) append_item(names, ", in ", result.list);
    return result.detail + (names.empty() ? "" : " (" + names + ")");
}

} // namespace

std::string VerdictLines::line_for(const clhsm_rsu_result& result, std::size_t frame) {
    count_++;
    by_reason_[{result.verdict, result.detail}]++;
    if (is_json_) return json_for(result, frame);
    std::string name = clhsm_rsu_verdict_name(result.verdict);
    if (!is_refusal(result.verdict)) return name;
    return "invalid: " + name + (says_why_ ? ": " + why(result) : "");
}

bool VerdictLines::has_refused() const {
    return std::ranges::any_of(by_reason_, [](const auto& entry) { return is_refusal(entry.first.first); });
}

std::string VerdictLines::summary(std::size_t lost) const {
    std::string text;
    const auto add = [&](std::size_t count, const std::string& what) {
        const std::string digits = std::to_string(count);
        text += std::string(10 - std::min<std::size_t>(digits.size(), 10), ' ') + digits + "  " + what + "\n";
    };
    for (const auto& [reason, count] : by_reason_)
        add(count,
            clhsm_rsu_verdict_name(reason.first) + (reason.second.empty() ? "" : ": " + std::string(reason.second)));
    if (lost != 0) add(lost, "lost, for lack of room in the kernel");
    add(count_ + lost, "in all");
    return text;
}

} // namespace clhsm::cli
