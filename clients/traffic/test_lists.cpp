#include "clients/traffic/test_lists.h"

#include "clients/rsu/format/encoding.h"
#include "clients/rsu/format/times.h"
#include "clients/rsu/format/trust_lists.h"

#include <openssl/rand.h>

namespace clhsm::traffic {
namespace {

using rsu::Writer;

std::uint64_t start_of(Validity validity) {
    return rsu::from_system_time(validity.start) / rsu::microseconds_per_second;
}
std::uint64_t end_of(Validity validity) { return start_of(validity) + std::uint64_t{3600} * validity.hours; }

Bytes signed_by(const Holder& signer, std::uint32_t psid, ByteView payload, Validity validity) {
    clhsm_rsu_signing signing{};
    signing.payload = payload.data();
    signing.payload_size = payload.size();
    signing.psid = psid;
    signing.time = validity.start;
    return signer.sign_message(rsu::to_be_signed_data(signing), true, false);
}

Bytes etsi_ctl(const Holder& signer, unsigned kind, ByteView entry, Validity validity) {
    Writer list;
    list.number(1).choice(kind).number(0).whole_number(1).number(end_of(validity), 4);
    list.number(0xff).number(0).whole_number(1).choice(0).raw(entry); // full, the first, and one addition
    return signed_by(signer, rsu::etsi_ctl_psid, list.bytes, validity);
}

Writer& start_management_pdu(Writer& writer, unsigned kind) { return writer.number(2).choice(4).choice(kind); }
Bytes unsecured(ByteView contents) { return Writer().number(3).choice(0).octets(contents).bytes; }

} // namespace

Bytes linkage_crl(const TestPki& pki, Validity validity, std::uint16_t period,
                  std::span<const rsu::LinkageEntry> vehicles) {
    enum : unsigned { full_linked = 2, has_individual = 0x40 };
    const rsu::LinkageEntry first = vehicles.empty() ? random_linkage_entry() : vehicles.front();
    Writer list;
    list.number(1).number(pseudonym_series, 2).raw(pki.root().hash.view().last(sizeof(rsu::Id)));
    list.number(start_of(validity), 4).number(end_of(validity), 4).number(0);
    list.choice(full_linked).number(has_individual).number(period, 2).number(0);
    // One group by jMax, in it one by linkage authorities, and in that one by iMax.
    list.whole_number(1).number(0).number(first.last_index);
    list.whole_number(1).number(0).number(first.authorities[0], 2).number(first.authorities[1], 2);
    list.whole_number(1).number(0).number(first.last_period, 2).whole_number(vehicles.size());
    for (const rsu::LinkageEntry& vehicle : vehicles) list.number(0).raw(vehicle.seeds[0]).raw(vehicle.seeds[1]);
    return signed_by(pki.root(), rsu::ieee_crl_psid, list.bytes, validity);
}

Bytes etsi_crl(const TestPki& pki, Validity validity, std::span<const rsu::Id> revoked) {
    Writer list;
    list.number(1).choice(4).number(0).whole_number(1).number(start_of(validity), 4).number(end_of(validity), 4);
    list.whole_number(revoked.size());
    for (const rsu::Id id : revoked) list.number(id, sizeof id);
    return signed_by(pki.root(), rsu::etsi_crl_psid, list.bytes, validity);
}

Bytes root_ctl(const TestPki& pki, Validity validity) {
    const Bytes entry =
        Writer().choice(2).raw(pki.authority().certificate).octets(bytes_of("http://aa.invalid/")).bytes;
    return etsi_ctl(pki.root(), 6, entry, validity);
}

Bytes ectl(const TestPki& pki, const Holder& manager, Validity validity) {
    return etsi_ctl(manager, 5, Writer().choice(0).number(0).raw(pki.root().certificate).bytes, validity);
}

Bytes chain_file(const TestPki& pki, std::span<const Holder> electors, Validity validity) {
    constexpr std::uint64_t series = 0xffffffffffffff00; // for private use
    Writer contents;
    contents.number(0).number(1).number(series, 8).number(0, 2).number(start_of(validity), 4);
    contents.whole_number(electors.size());
    for (const Holder& elector : electors) contents.raw(elector.hash.view());
    contents.whole_number(0).whole_number(1).raw(pki.root().hash.view().last(32)).whole_number(0);

    Writer vote;
    start_management_pdu(vote, 3).number(series, 8).number(1).number(0, 2).raw(rsu::hash_of(48, contents.bytes).view());
    Writer list;
    start_management_pdu(list, 2).number(1).octets(contents.bytes);
    list.octets(Writer().whole_number(1).raw(pki.root().certificate).bytes).whole_number(electors.size());
    for (const Holder& elector : electors) list.raw(signed_by(elector, rsu::management_psid, vote.bytes, validity));

    Writer file;
    start_management_pdu(file, 1).number(0).raw(unsecured(list.bytes)).whole_number(1).raw(pki.authority().certificate);
    return unsecured(file.bytes);
}

rsu::LinkageEntry random_linkage_entry() {
    rsu::LinkageEntry entry{.last_period = UINT16_MAX, .last_index = pseudonyms_in_a_period, .authorities = {1, 2}};
    for (rsu::LinkageSeed& seed : entry.seeds) rsu::require_openssl(RAND_bytes(seed.data(), sizeof seed) == 1);
    return entry;
}

} // namespace clhsm::traffic
