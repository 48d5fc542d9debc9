#include "cli/output/road_description.h"

#include "clients/rsu/format/frames.h"
#include "clients/rsu/format/hashing.h"
#include "clients/rsu/format/permissions.h"
#include "clients/rsu/format/times.h"
#include "support/text.h"
#include "support/utc.h"

namespace clhsm::cli {
namespace {

using namespace rsu;

std::string text_in(ByteView bytes) { return printable(text_of(bytes)); }

std::string date_of(Time time) {
    const std::int64_t system = to_system_time(time);
    return system % 1000000 == 0 ? utc_seconds(system / 1000000) + "Z" : utc_with_fraction(system, 6);
}

const char* name_of(Curve curve) {
    constexpr std::array names{"P-256", "brainpoolP256r1", "brainpoolP384r1", "P-384"};
    return names.at(static_cast<std::size_t>(curve));
}

template <class Items, class Describe>
Description each_of(const Items& items, const Describe& describe_one) {
    Description all = Description::array();
    for (const auto& item : items) all.push_back(describe_one(item));
    return all;
}

Description describe_position(Position position) {
    if (!position.is_known()) return "unavailable";
    return {{"latitude", position.north()}, {"longitude", position.east()}};
}

Description describe_region(const Region& region) {
    const auto describe_code = [](const RegionCode& code) {
        Description one{{"country", code.country}};
        if (code.region != RegionCode::whole) one["region"] = code.region;
        if (code.subregion != RegionCode::whole) one["subregion"] = code.subregion;
        return one;
    };
    if (region.kind == Region::Kind::identified) return {{"identified", each_of(region.codes, describe_code)}};
    const Description points = each_of(region.points, describe_position);
    if (region.kind == Region::Kind::circle)
        return {{"centre", points.at(0)}, {"radius_m", std::lround(region.radius)}};
    if (region.kind == Region::Kind::polygon) return {{"polygon", points}};
    Description rectangles = Description::array();
    for (std::size_t i = 0; i < points.size(); i += 2)
        rectangles.push_back({{"north_west", points[i]}, {"south_east", points[i + 1]}});
    return {{"rectangles", rectangles}};
}

Description describe_permission(const Permission& permission) {
    Description one{{"psid", permission.psid}};
    if (!permission.ssp.empty())
        one[permission.kind == Permission::bitmap ? "bitmap_ssp" : "ssp"] = to_hex(permission.ssp);
    return one;
}

Description describe_range(const SspRange& range) {
    Description one{{"psid", range.psid}};
    const char* fault = nullptr;
    Reader reader(range.contents, fault);
    if (range.kind == SspRange::opaque) reader.each([&] { one["ssps"].push_back(to_hex(reader.octets())); });
    if (range.kind != SspRange::bitmap) return one;
    one["ssp_value"] = to_hex(reader.octets());
    one["ssp_mask"] = to_hex(reader.octets());
    return one;
}

Description describe_group(const PermissionGroup& group) {
    return {{"services", group.is_for_all ? Description("all") : each_of(ranges_in(group), describe_range)},
            {"least_chain_length", group.least_length},
            {"most_chain_length",
             group.further_length == -1 ? Description("any") : Description(group.least_length + group.further_length)},
            {"for_applications", group.is_for_apps},
            {"for_enrolment", group.is_for_enrolment}};
}

Description describe_certificate(ByteView encoded) {
    const WholeCertificate certificate(encoded);
    Description one{{"type", certificate.is_implicit ? "implicit certificate" : "certificate"},
                    {"id", hex_of(id_of_certificate(certificate, certificate.edits))},
                    {"issuer", certificate.issuer ? hex_of(*certificate.issuer) : "self"}};
    if (certificate.id_kind == Certificate::IdKind::name) one["name"] = text_in(certificate.id);
    if (certificate.id_kind == Certificate::IdKind::binary) one["binary_id"] = to_hex(certificate.id);
    if (const std::optional<Linkage> linkage = certificate.linkage()) {
        one["linkage"] = {{"period", linkage->period}, {"value", to_hex(linkage->value)}};
        if (linkage->group_index)
            one["group_linkage"] = {{"index", *linkage->group_index}, {"value", to_hex(linkage->group_value)}};
    }
    one["start"] = date_of(certificate.start);
    one["end"] = date_of(certificate.end);
    one["craca"] = hex_of(certificate.craca).substr(10);
    one["crl_series"] = certificate.crl_series;
    if (!certificate.region.empty()) one["region"] = describe_region(Region(certificate.region));
    if (certificate.assurance) one["assurance_level"] = *certificate.assurance >> 5;
    if (!certificate.app_permissions.empty())
        one["permissions"] = each_of(permissions_in(certificate.app_permissions), describe_permission);
    if (!certificate.issue_permissions.empty())
        one["may_issue"] = each_of(groups_in(certificate.issue_permissions), describe_group);
    if (certificate.may_request) one["may_request"] = true;
    if (!certificate.app_extensions.empty()) one["extensions"] = to_hex(certificate.app_extensions);
    if (!certificate.issue_extensions.empty()) one["may_issue_extensions"] = to_hex(certificate.issue_extensions);
    if (!certificate.is_implicit) one["curve"] = name_of(certificate.curve);
    one[certificate.is_implicit ? "reconstruction_value" : "key"] = to_hex(ShortBytes::of(certificate.key).view());
    return one;
}

// As far as they can be read.
Description describe_certificates(ByteView end_to_end) {
    Description all = Description::array();
    const char* fault = nullptr;
    for (Reader reader(end_to_end, fault); !reader.rest().empty();) {
        const ByteView certificate = take_certificate(reader);
        if (!reader.is_sound()) break;
        all.push_back(describe_certificate(certificate));
    }
    return all;
}

void add_signer(Description& description, const SignedMessage& message) {
    const Description chain = describe_certificates(message.certificates);
    description["signer"] = message.signer_digest ? Description(hex_of(*message.signer_digest))
                            : chain.empty()       ? Description("self")
                                                  : chain.front().at("id");
    if (!chain.empty()) description["signer_certificates"] = chain;
}

Description describe_entry(const LinkageEntry& entry) {
    Description one{{"last_period", entry.last_period}};
    if (entry.is_group) one["is_group"] = true;
    if (!entry.is_group) one["last_index"] = entry.last_index;
    for (std::size_t i = 0; i < entry.seed_count; i++) {
        one["authority_" + std::to_string(i + 1)] = entry.authorities.at(i);
        one["seed_" + std::to_string(i + 1)] = to_hex(entry.seeds.at(i));
    }
    return one;
}

Description describe_crl(const RevocationList& list) {
    constexpr std::array names{"ETSI CRL", "hash CRL", "linkage CRL"};
    Description one{{"type", names.at(static_cast<std::size_t>(list.kind))},
                    {"issued", date_of(list.issued)},
                    {"next", date_of(list.due)}};
    if (list.kind != RevocationList::Kind::etsi)
        one.update({{"craca", hex_of(list.craca)},
                    {"series", list.series},
                    {"is_delta", list.is_delta},
                    {"serial", list.serial}});
    add_signer(one, list.envelope.message);
    if (list.kind == RevocationList::Kind::linkage) one["first_period"] = list.first_period;
    one["revoked"] = list.ids.empty() ? each_of(list.entries, describe_entry) : each_of(list.ids, hex_of);
    return one;
}

Description describe_command(const TrustList::Command& command) {
    constexpr std::array roles{"root", "enrolment authority", "authorisation authority", "distribution centre",
                               "trust list manager"};
    const char* role = roles.at(static_cast<std::size_t>(command.role));
    Description one{{command.adds ? "add" : "delete", command.removed != 0 ? hex_of(command.removed) : role}};
    if (!command.url.empty()) one["url"] = text_in(command.url);
    if (!command.certificate.empty()) one["certificate"] = describe_certificate(command.certificate);
    return one;
}

Description describe_ctl(const TrustList& list) {
    Description one{{"type", list.is_from_manager ? "ECTL" : "root's CTL"},
                    {"is_delta", list.is_delta},
                    {"sequence", list.sequence}};
    if (list.issued != 0) one["issued"] = date_of(list.issued);
    one["next"] = date_of(list.due);
    add_signer(one, list.envelope.message);
    one["commands"] = each_of(list.commands, describe_command);
    return one;
}

Description describe_elector_list(const ElectorList& list) {
    const auto describe_vote = [](const Envelope& vote) {
        Description one;
        add_signer(one, vote.message);
        return one;
    };
    Description one{{"type", "electors' CTL"},
                    {"series", hex_of(list.series)},
                    {"sequence", list.sequence},
                    {"effective", date_of(list.effective)},
                    {"electors", each_of(list.electors, to_hex)},
                    {"roots", each_of(list.roots, to_hex)},
                    {"removed_roots", each_of(list.removed_roots, to_hex)}};
    if (list.quorum) one["next_quorum"] = *list.quorum;
    one["certificates"] = each_of(list.certificates, describe_certificate);
    one["signatures"] = each_of(list.votes, describe_vote);
    return one;
}

Description describe_message(const SignedMessage& message) {
    Description one{{"type", "signed message"}, {"psid", message.psid}};
    if (message.generation_time) one["generated"] = date_of(*message.generation_time);
    if (message.expiry_time) one["expires"] = date_of(*message.expiry_time);
    if (message.location) one["location"] = describe_position(*message.location);
    for (std::size_t at = 0; at < message.requests.size(); at += 3)
        one["asks_for"].push_back(to_hex(message.requests.subspan(at, 3)));
    if (!message.offered.empty()) one["offers"] = describe_certificates(message.offered);
    one["curve"] = name_of(message.signature.curve);
    add_signer(one, message);
    one[message.is_nested ? "nested" : "payload"] = to_hex(message.payload);
    return one;
}

// A short object, such as a permission or a position, takes one line.
bool is_flat(const Description& value) {
    return value.is_primitive() || value.empty() ||
           (value.is_object() && value.size() <= 3 && std::ranges::all_of(value, &Description::is_primitive));
}

std::string flat_text(const Description& value) {
    if (value.is_string()) return value.get<std::string>();
    if (value.is_primitive()) return value.dump();
    std::string text;
    for (const auto& [name, part] : value.items()) append_item(text, ", ", name + " " + flat_text(part));
    return text.empty() ? "none" : text;
}

// `lead` starts its first line, and `indent` the others.
void add_outline(std::string& text, const Description& value, std::string lead, const std::string& indent) {
    for (const auto& [name, part] : value.items()) {
        const std::string start = std::exchange(lead, indent) + (value.is_array() ? "-" : name + ":");
        if (is_flat(part)) {
            text += start + " " + flat_text(part) + "\n";
        } else if (value.is_array()) {
            add_outline(text, part, start + " ", indent + "  ");
        } else {
            add_outline(text += start + "\n", part, indent + "  ", indent + "  ");
        }
    }
}

} // namespace

std::vector<Description> describe(const Bundle& bundle) {
    std::vector<Description> parts;
    std::ranges::transform(bundle.elector_lists, std::back_inserter(parts), describe_elector_list);
    std::ranges::transform(bundle.trust_lists, std::back_inserter(parts), describe_ctl);
    std::ranges::transform(bundle.revocation_lists, std::back_inserter(parts), describe_crl);
    std::ranges::transform(bundle.certificates, std::back_inserter(parts), describe_certificate);
    if (bundle.kind == Bundle::Kind::certificates || bundle.kind == Bundle::Kind::list) return parts;
    Description whole{{"type", bundle.kind == Bundle::Kind::chain_file      ? "chain file"
                               : bundle.kind == Bundle::Kind::composite_crl ? "composite CRL"
                                                                            : "answer with certificates"},
                      {"contents", std::move(parts)}};
    if (!bundle.removed_roots.empty()) whole["removed_roots"] = each_of(bundle.removed_roots, describe_certificate);
    return std::vector(1, whole);
}

Description describe(const clhsm_rsu_message& frame) {
    const char* fault = nullptr;
    Reader outer({static_cast<const std::uint8_t*>(frame.data), frame.size}, fault);
    const Unframed found = unframe(outer, frame.framing);
    if (found.is_other_traffic && outer.is_sound()) return nullptr;
    Reader reader = outer.over(found.message);
    Description one;
    if (starts_like_answer(reader)) {
        one = {{"type", "answer with certificates"}, {"contents", describe_certificates(read_answer(reader))}};
    } else if (reader.starts_with({3, 0x80 + unsecured_data})) {
        reader.take(2);
        one = {{"type", "unsecured data"}, {"payload", to_hex(reader.octets())}};
    } else if (reader.starts_with({3, 0x80 + encrypted_data})) {
        reader.take(2);
        one = {{"type", "encrypted data"}, {"ciphertext", to_hex(read_encrypted_data(reader).ciphertext)}};
    } else if (const Envelope envelope(reader); reader.is_sound()) {
        one = describe_message(envelope.message);
    }
    reader.require(found.may_have_trailer || std::ranges::all_of(reader.rest(), std::logical_not()),
                   "more bytes follow its end");
    return fault == nullptr ? one : Description{{"error", fault}};
}

std::string as_outline(const Description& description) {
    std::string text;
    add_outline(text, description, "", "");
    return text;
}

} // namespace clhsm::cli
