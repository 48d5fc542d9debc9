// The parsers of what comes off the air.
#include "clients/rsu/format/frames.h"
#include "clients/rsu/format/permissions.h"
#include "clients/rsu/trust/signer.h"
#include "clients/suci/identifiers.h"
#include "clients/traffic/traffic.h"
#include "tests/fuzz/driver.h"

namespace clhsm::fuzz {
namespace {

// Whatever is accepted must survive being written and read again, and give a SUPI that is one word of text.
void check_suci(const std::function<client::Suci()>& parse) {
    try {
        const client::Suci suci = parse();
        const bool is_null = suci.scheme == client::Scheme::null;
        const client::Supi supi = is_null ? from_null_scheme(suci) : from_plaintext(suci.home, suci.output);
        const std::string text = format_supi(supi);
        insist(is_printable_utf8(text) && text.find(' ') == std::string::npos, "a SUPI is one printable word");
        insist(!text.starts_with("imsi-") || (text.size() <= 20 && parse_number(text.substr(5))), "an IMSI is digits");
        if (suci.home.type != client::SupiType::imsi) return; // a realm with hyphens can read in two ways
        try {
            insist(format_suci(client::parse_suci(format_suci(suci))) == format_suci(suci), "a SUCI reads back");
        } catch (const client::Refusal&) {
            insist(false, "a SUCI that was written can be read");
        }
    } catch (const client::Refusal& refusal) {
        insist(is_printable_utf8(refusal.what()), "a reason is printable");
    }
}

// Whatever is accepted has a canonical form that reads as the same message, and needs no further edit.
void check_message(ByteView input) {
    const char* fault = nullptr;
    rsu::Reader reader(input, fault);
    rsu::Edits edits;
    rsu::SignedMessage message;
    read_signed_message(reader, edits, message);
    if (fault != nullptr) return;
    const Bytes rewritten = canonical(reader.since(input), edits);
    rsu::Reader again(rewritten, fault);
    rsu::Edits more;
    rsu::SignedMessage same;
    read_signed_message(again, more, same);
    insist(fault == nullptr && more.empty() && again.rest().empty(), "the canonical form is canonical");
    insist(same.psid == message.psid && same_bytes(same.to_be_signed, canonical(message.to_be_signed, edits)),
           "it is the same message");
    if (!message.signer || !same.signer) return;
    const rsu::Signer signer(*message.signer, edits);
    insist(signer.id == rsu::Signer(*same.signer, more).id, "its signer has the same id");
    const auto ssp = rsu::permission_for(message.psid, signer.app_permissions);
    insist(ssp.has_value() == signer.ssp_for(message.psid).has_value(), "the permissions at hand are its own");
    rsu::may_extend(signer.issue_extensions, signer.app_extensions);
    rsu::may_grant(signer.issue_permissions, signer.app_permissions, 1);
}

// The first byte picks the link layer.
void check_frame(ByteView input) {
    constexpr std::array framings{CLHSM_RSU_ANY_HEADER, CLHSM_RSU_ETHERNET,     CLHSM_RSU_IEEE802_11,
                                  CLHSM_RSU_RADIOTAP,   CLHSM_RSU_LINUX_COOKED, CLHSM_RSU_LINUX_COOKED_2};
    const char* fault = nullptr;
    rsu::Reader reader(input, fault);
    const rsu::Unframed found = unframe(reader, framings[reader.byte() % framings.size()]);
    if (fault == nullptr) check_message(found.message);
}

std::vector<std::string> road_examples(clhsm_rsu_framing framing) {
    std::vector<std::string> examples;
    for (const auto& [curve, is_implicit] :
         {std::pair(rsu::Curve::p256, false), {rsu::Curve::p256, true}, {rsu::Curve::p384, false}}) {
        traffic::Traffic road({.vehicles = 1, .is_implicit = is_implicit, .curve = curve, .framing = framing});
        for (const traffic::Heard& heard : road.next(2))
            examples.push_back((framing == CLHSM_RSU_BARE ? "" : "\1") + std::string(text_of(heard.frame)));
        if (framing != CLHSM_RSU_BARE) continue;
        examples.emplace_back(text_of(road.pki().root().sign_message(hex("4003800100000124"), true, true)));
    }
    return examples;
}

} // namespace

std::map<std::string, Parser> parsers() {
    const auto as_text = [](ByteView input) {
        check_suci([&] { return client::parse_suci(text_of(input), input.size() % 3 == 0 ? 2 : 0); });
    };
    const auto binary = [](const char* digits) { return std::string(text_of(hex(digits))); };
    return {{"road-message", {road_examples(CLHSM_RSU_BARE), check_message}},
            {"road-frame", {road_examples(CLHSM_RSU_ETHERNET), check_frame}},
            {"suci-text",
             {{"suci-0-001-01-0-1-30-2143f5", "suci-0-310-410-0017-0-0-123456789", "suci-1-a-b.org-84-0-0-u-1",
               "suci-3-a.org-1-2-255-6162"},
              as_text}},
            {"suci-nai",
             {{"type1.rid6.schid1.hnkey2.ecckey61.cip62.mac63@e.org", "nai-type2.rid0.schid0.useridx.y@e.org",
               "type0.rid678.schid0.userid0999999999@5gc.nid000007ed9d5.mnc015.mcc234.3gppnetwork.org"},
              as_text}},
            {"mobile-identity",
             {{binary("0102f839f0ff000000004778"), binary("0113001400710201214365"), "\x11type1.rid1.schid0.useridx@y"},
              [](ByteView input) { check_suci([&] { return client::parse_mobile_identity(input); }); }}}};
}

} // namespace clhsm::fuzz
