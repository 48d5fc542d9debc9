#include "clients/traffic/traffic.h"

#include "clients/rsu/format/encoding.h"
#include "clients/rsu/format/frames.h"
#include "clients/rsu/format/linkage.h"
#include "clients/rsu/format/times.h"
#include "support/shares.h"

#include <openssl/rand.h>

namespace clhsm::traffic {
namespace {

constexpr std::int64_t hour = 3600 * rsu::microseconds_per_second;
// As long as a production car's CAM with its GeoNetworking headers.
constexpr std::size_t payload_size = 86;

constexpr std::uint16_t period = 500;

rsu::Linkage linkage_for(const rsu::LinkageEntry& seeds, std::size_t pseudonym) {
    std::array<rsu::LinkageValue, 1> value{};
    rsu::LinkageExpander().expand(seeds, rsu::LinkageOrder::front,
                                  static_cast<std::uint32_t>(pseudonym % pseudonyms_in_a_period), value);
    return {period, value[0]};
}

Bytes framed(Bytes message, const Road& road, std::size_t vehicle) {
    if (road.framing == CLHSM_RSU_BARE) return message;
    const bool is_wsmp = road.framing == CLHSM_RSU_WSMP || (road.framing == CLHSM_RSU_ETHERNET && road.is_implicit);
    rsu::Writer frame;
    if (road.framing == CLHSM_RSU_ETHERNET)
        frame.number(UINT64_MAX, 6)
            .number(2)
            .number(vehicle, 5)
            .number(is_wsmp ? rsu::wsmp_ethertype : rsu::geonetworking_ethertype, 2);
    if (is_wsmp) {
        frame.number(3).number(0).number(usual_psids[road.is_implicit ? 0 : 1]).number(0x8000 | message.size(), 2);
    } else {
        frame.number(0x12000501, 4); // secured, for a second and one hop
    }
    return std::move(frame.raw(message).bytes);
}

} // namespace

Traffic::Traffic(const Road& road)
    : road_(road),
      validity_{road.start - hour, 24 * 366},
      pki_(road.curve, validity_),
      impostor_(pki_.impostor()),
      seeds_(road.is_implicit ? road.vehicles : 0),
      pseudonyms_(road.vehicles) {
    if (road.revoked > seeds_.size())
        throw std::invalid_argument(
            "only vehicles with implicit certificates can be revoked, and no more than there are");
    std::ranges::generate(seeds_, random_linkage_entry);
}

Bytes Traffic::linkage_crl(std::size_t entries, Validity validity) const {
    std::vector<rsu::LinkageEntry> listed(seeds_.begin(), seeds_.begin() + static_cast<std::ptrdiff_t>(road_.revoked));
    while (listed.size() < entries) listed.push_back(random_linkage_entry());
    return traffic::linkage_crl(pki_, validity, period, listed);
}

Heard Traffic::message(std::size_t number) {
    const std::size_t vehicle = number % road_.vehicles;
    const std::size_t tick = number / road_.vehicles;
    const std::size_t life = road_.pseudonym_seconds * messages_per_second;
    const std::size_t age = std::min(tick, (tick + vehicle * 7919) % life);
    Heard heard{{},
                road_.start + static_cast<std::int64_t>(number * (rsu::microseconds_per_second / messages_per_second) /
                                                        road_.vehicles)};
    const Validity week{std::max(validity_.start, heard.time - hour), 168};
    if (age == 0) {
        const auto linkage = seeds_.empty() ? std::nullopt : std::optional(linkage_for(seeds_[vehicle], tick / life));
        pseudonyms_[vehicle] = pki_.issue(road_.is_implicit, week, linkage);
    }
    if (vehicle < road_.revoked) heard.verdict = CLHSM_RSU_REVOKED;

    std::array<std::uint8_t, payload_size + 4> random{};
    rsu::require_openssl(RAND_bytes(random.data(), random.size()) == 1);
    std::uint32_t draw = 0;
    std::memcpy(&draw, &random[payload_size], sizeof draw);
    clhsm_rsu_signing signing{};
    signing.payload = random.data();
    signing.payload_size = payload_size;
    signing.psid = usual_psids[road_.is_implicit ? 0 : 1];
    signing.time = heard.time;
    const Bytes data = rsu::to_be_signed_data(signing);

    // A pseudonym's first message is never forged, so that a unit knows the signer of all the others.
    const bool is_forged = age != 0 && draw < road_.forged_share * 0x1p32;
    const bool is_impostor = is_forged && draw % 2 == 0;
    Bytes message = is_impostor ? impostor_.issue(road_.is_implicit, week).sign_message(data, true, road_.is_implicit)
                                : pseudonyms_[vehicle].sign_message(data, age % 5 == 0, road_.is_implicit);
    if (is_forged && !is_impostor) message[payload_size / 2] ^= 1;
    if (is_forged) heard.verdict = is_impostor && !road_.is_implicit ? CLHSM_RSU_UNTRUSTED : CLHSM_RSU_BAD_SIGNATURE;
    heard.frame = framed(std::move(message), road_, vehicle);
    return heard;
}

std::vector<Heard> Traffic::next(std::size_t count) {
    std::vector<Heard> all(count);
    // A thread has vehicles of its own, since a message depends on its vehicle's earlier ones.
    on_all_cores(std::min(count, road_.vehicles), [&](std::size_t begin, std::size_t end) {
        for (std::size_t round = 0; round < count; round += road_.vehicles) {
            for (std::size_t i = round + begin; i < std::min(count, round + end); i++) all[i] = message(sent_ + i);
        }
    });
    sent_ += count;
    return all;
}

} // namespace clhsm::traffic
