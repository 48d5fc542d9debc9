// The parsers of what a PKI hands a roadside unit, and the geometry that certificates reach.
#include "cli/output/road_description.h"
#include "clients/rsu/format/responses.h"
#include "clients/rsu/geography/atlas.h"
#include "clients/rsu/trust/sources.h"
#include "clients/traffic/traffic.h"
#include "tests/fuzz/driver.h"

namespace clhsm::fuzz {
namespace {

constexpr std::string_view a_border =
    R"({"features":[{"properties":{"ISO_N3":"840","region":1},"geometry":{"type":"MultiPolygon","coordinates":)"
    R"([[[[0,0],[2,0],[2,2],[0,2],[0,0]],[[1,1],[1.5,1],[1,1.5],[1,1]]]]}}]})";

template <class Check>
std::function<void(ByteView)> unless_unfit(const Check& check) {
    return [check](ByteView input) {
        try {
            check(input);
        } catch (const rsu::Unfit& refusal) {
            insist(is_printable_utf8(refusal.what()), "a reason is printable");
        }
    };
}

void check_lists(ByteView input) {
    const Bytes coer = rsu::coer_in(input).value_or(to_bytes(input));
    cli::describe(clhsm_rsu_message{coer.data(), coer.size(), 0, CLHSM_RSU_ANY_HEADER}).dump();
    const rsu::Bundle bundle(coer);
    for (const rsu::RevocationList& list : bundle.revocation_lists) {
        insist(list.issued < list.due || list.kind == rsu::RevocationList::Kind::etsi, "a CRL is due after its issue");
        may_sign(list.envelope.message.payload, 0, std::nullopt, list);
    }
    for (const cli::Description& one : cli::describe(bundle)) {
        std::string outline = cli::as_outline(one);
        std::erase(outline, '\n');
        insist(is_printable_utf8(outline) && !one.dump().empty(), "what is shown is printable");
    }
}

void check_response(ByteView input) {
    const rsu::Response response(input);
    insist(response.encrypted.has_value() == response.certificate.empty(), "a response has a certificate or hides one");
}

// Two regions and a position.
void check_regions(ByteView input) {
    static const rsu::Atlas atlas =
        rsu::Atlas()
            .with_borders(std::make_shared<std::vector<rsu::Border>>(rsu::read_borders(a_border)))
            .with_place(rsu::Place{{}, 5000, rsu::RegionCode{840}});
    const char* fault = nullptr;
    rsu::Reader reader(input.first(std::min<std::size_t>(input.size(), 128)), fault);
    const rsu::Region outer(take_region(reader));
    const rsu::Region inner(take_region(reader));
    const rsu::Position point = read_position(reader);
    if (fault != nullptr || !outer.is_valid() || !inner.is_valid() || !point.is_known()) return;
    insist(atlas.contains(inner, inner) == rsu::Answer::yes, "a region is within itself");
    atlas.contains(outer, inner);
    atlas.contains(outer, point);
    atlas.reaches(inner);
}

std::vector<std::string> as_text(std::initializer_list<Bytes> all) {
    std::vector<std::string> examples;
    for (const Bytes& one : all) examples.emplace_back(text_of(one));
    return examples;
}

} // namespace

std::map<std::string, Parser> parsers() {
    const traffic::Validity week{1700000000000000, 168};
    const traffic::Traffic road({.vehicles = 1, .is_implicit = true, .start = week.start});
    const traffic::TestPki& pki = road.pki();
    const Bytes& certificate = pki.authority().certificate;
    const Bytes crl = road.linkage_crl(2, week);
    const auto signed_crl = [&](const char* body) {
        const Bytes payload = hex(std::string("0100010102030405060708000000010000000200") + body);
        return pki.root().sign_message(rsu::Writer().raw(hex("400380")).octets(payload).raw(hex("00020100")).bytes,
                                       false, false);
    };
    const std::string circle = "8000000000000000000fff";
    const std::string rectangle = "8101010098968000000000ff67698000989680";
    const std::string polygon = "820103000000000000000000100000000000000000000000100000";
    const std::string here = "0000000100000001";
    return {{"road-lists",
             {as_text({crl, etsi_crl(pki, week, std::array<rsu::Id, 1>{1}), root_ctl(pki, week),
                       ectl(pki, new_manager(rsu::Curve::p256, week), week),
                       chain_file(pki, std::array{new_elector(week)}, week),
                       signed_crl("8000000000010101000102030405060708090a00000001"),
                       signed_crl("841c10000700010100090001000102030405060708090a0b0c0d0e0f"),
                       join({hex("000101"), crl, hex("01000100")}), join({hex("01800101"), certificate}),
                       join({hex("0180810000010001000001000100"), certificate, hex("01000100")}),
                       to_bytes(bytes_of(to_hex(certificate)))}),
              unless_unfit(check_lists)}},
            {"road-response",
             {as_text({join({hex("028080400200000001"), certificate, Bytes(32)}), join({hex("83"), certificate}),
                       join({hex("010000000000840001038201018400000000000000008082"), Bytes(64), hex("80"), Bytes(12),
                             hex("0100")})}),
              unless_unfit(check_response)}},
            {"road-regions",
             {as_text({hex(circle + rectangle + here), hex(polygon + circle + here),
                       hex("830101810348010101" + polygon + here)}),
              check_regions}},
            {"road-borders",
             {{std::string(a_border)}, unless_unfit([](ByteView input) { rsu::read_borders(text_of(input)); })}}};
}

} // namespace clhsm::fuzz
