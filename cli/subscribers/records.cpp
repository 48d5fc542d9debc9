#include "cli/subscribers/records.h"

#include "cli/input/encodings.h"

namespace clhsm::cli {
namespace {

constexpr std::array<Layout, 4> layouts{
    {{"", nullptr, "supi", "encPermanentKey", {"encTopcKey", "encOpcKey"}},
     {"open5gs", "subscribers", "imsi", "security.k", {"security.opc"}, "security.op"},
     {"free5gc",
      "subscriptionData.authenticationData.authenticationSubscription",
      "ueId",
      "encPermanentKey",
      {"encTopcKey", "encOpcKey"}},
     {"free5gc",
      "subscriptionData.authenticationData.webAuthenticationSubscription",
      "ueId",
      "permanentKey.permanentKeyValue",
      {"opc.opcValue"},
      "milenage.op.opValue"}}};

// The separation bit is set, and a new SIM takes any sequence number whose SEQ is above zero.
constexpr std::string_view usual_amf = "8000";
constexpr std::string_view first_sqn = "000000000020";

// What open5gs-dbctl gives a new subscriber, but for its rate's unit: one slice, with the data network "internet".
constexpr std::string_view open5gs_profile =
    R"("schema_version":1,"access_restriction_data":32,"network_access_mode":0,"subscriber_status":0,)"
    R"("operator_determined_barring":0,"subscribed_rau_tau_timer":12,)"
    R"("ambr":{"downlink":{"value":1,"unit":3},"uplink":{"value":1,"unit":3}},)"
    R"("slice":[{"sst":1,"default_indicator":true,"session":[{"name":"internet","type":3,)"
    R"("ambr":{"downlink":{"value":1,"unit":3},"uplink":{"value":1,"unit":3}},"pcc_rule":[],)"
    R"("qos":{"index":9,"arp":{"priority_level":8,"pre_emption_capability":1,"pre_emption_vulnerability":2}}}]}])";

// Empty unless it is a string.
std::string text_at(const Document& document, std::string_view path) {
    const Document* part = &document;
    while (!path.empty()) {
        const auto found = part->find(std::string(take_until(path, '.')));
        if (found == part->end()) return "";
        part = &*found;
    }
    return part->is_string() ? part->get<std::string>() : "";
}

} // namespace

std::vector<const Layout*> layouts_of(std::string_view core) {
    std::vector<const Layout*> found;
    for (const Layout& layout : layouts) {
        if (layout.core == core) found.push_back(&layout);
    }
    return found;
}

clhsm_arpf_key parse_key(std::string_view text) {
    clhsm_arpf_key key{};
    bool is_bare = text.size() % 8 == 0 && text.size() <= 2 * sizeof key.bytes;
    for (std::size_t at = 0; is_bare && at < text.size(); at += 8)
        is_bare = read_eight_hex_digits(&text[at], &key.bytes[at / 2]);
    if (is_bare) {
        key.size = static_cast<std::uint32_t>(text.size() / 2);
    } else if (const auto bytes = bytes_of_line(text); bytes && bytes->size() <= sizeof key.bytes) {
        std::ranges::copy(*bytes, key.bytes);
        key.size = static_cast<std::uint32_t>(bytes->size());
    }
    return key;
}

Document parse_document(std::string_view line) {
    // The parser keeps its own stack, but copying and printing what it makes would not.
    const auto limit_depth = [](int depth, Document::parse_event_t /*event*/, Document& /*parsed*/) {
        if (depth > 32) throw std::invalid_argument("its JSON is nested too deeply");
        return true;
    };
    Document document = Document::parse(line, limit_depth, false);
    if (!document.is_object()) throw std::invalid_argument("this is no record: each line must be one JSON object");
    return document;
}

std::string supi_in(const Document& document) {
    for (const Layout& layout : layouts) {
        if (const std::string id = text_at(document, layout.id); !id.empty())
            return (layout.id == "imsi" ? "imsi-" : "") + id;
    }
    return "";
}

Document::json_pointer pointer_to(std::string_view path) {
    Document::json_pointer pointer;
    while (!path.empty()) pointer /= std::string(take_until(path, '.'));
    return pointer;
}

Record::Record(const Document& document, const Layout* layout)
    : supi(supi_in(document)),
      storage_key(text_at(document, label_field)),
      algorithm(text_at(document, algorithm_field)) {
    for (const Layout& one : layouts) {
        if (layout == nullptr && !text_at(document, one.key).empty()) layout = &one;
    }
    const auto add = [&](std::string_view path) {
        std::string text = path.empty() ? "" : text_at(document, path);
        if (!text.empty()) keys.push_back({path, text, parse_key(text)});
    };
    if (layout != nullptr) add(layout->key);
    if (keys.empty()) throw std::invalid_argument("it has no Ki");
    for (const std::string_view path : layout->derived_keys) add(path);
    has_op = keys.size() == 1;
    add(layout->op);
    if (keys.size() == 1) throw std::invalid_argument("it has no OP or OPc");
    if (has_op) algorithm += ",op";

    for (const Key& key : keys) {
        if (!is_wrapped(key.value) && key.value.size != 16 && key.value.size != 32)
            throw std::invalid_argument(std::string(key.path) + " is no key in hex");
        if (is_wrapped(key.value) == is_plain())
            throw std::invalid_argument("one of its keys is wrapped, and another is not");
    }
    if ((storage_key + algorithm).find('\0') != std::string::npos)
        throw std::invalid_argument("a name in it holds a NUL");
}

void write_record(std::string_view core, const NewRecord& record, std::string& text) {
    const auto put = [&](const auto&... parts) { (text.append(parts), ...); };
    const std::string key = to_hex(bytes_in(record.key));
    const std::string operator_key = to_hex(bytes_in(record.operator_key));
    const std::string_view amf = record.amf.empty() && !core.empty() ? usual_amf : record.amf;
    const std::string_view sqn = record.sqn.empty() && !core.empty() ? first_sqn : record.sqn;
    if (core == "open5gs") {
        put(R"({"imsi":")", record.imsi, R"(","security":{"k":")", key,
            record.has_op ? R"(","opc":null,"op":")" : R"(","op":null,"opc":")", operator_key, R"(","amf":")", amf,
            R"(","sqn":{"$numberLong":")", std::to_string(std::stoull(std::string(sqn), nullptr, 16)), R"("}},")",
            label_field, "\":", record.quoted_label, ",\"", algorithm_field, "\":\"", record.algorithm, "\",",
            open5gs_profile, "}\n");
        return;
    }
    put(core.empty() ? R"({"supi":"imsi-)" : R"({"authenticationMethod":"5G_AKA","ueId":"imsi-)", record.imsi);
    if (!record.iccid.empty()) put(R"(","iccid":")", record.iccid);
    put(R"(","encPermanentKey":")", key,
        record.algorithm.starts_with("tuak") ? R"(","encTopcKey":")" : R"(","encOpcKey":")", operator_key, "\",\"",
        label_field, "\":", record.quoted_label, ",\"", algorithm_field, "\":\"", record.algorithm,
        record.has_op ? ",op\"" : "\"");
    if (!amf.empty()) put(R"(,"authenticationManagementField":")", amf, "\"");
    if (!sqn.empty()) put(R"(,"sequenceNumber":{"sqn":")", sqn, "\"}");
    put("}\n");
}

} // namespace clhsm::cli
