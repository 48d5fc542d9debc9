#include "clients/rsu/format/trust_lists.h"

#include "clients/rsu/format/times.h"

namespace clhsm::rsu {
namespace {

using Role = TrustList::Role;

constexpr unsigned full_ieee_ctl = 1;

void read_addition(Reader& reader, TrustList& list) {
    const unsigned kind = reader.choice();
    if (kind > static_cast<unsigned>(Role::manager)) return void(reader.octets());
    TrustList::Command command{.role = static_cast<Role>(kind)};
    if (command.role == Role::distribution_centre) {
        command.url = reader.octets();
        reader.take(sizeof(Id) * reader.count());
    } else {
        const bool is_self_signed = command.role == Role::root || command.role == Role::manager;
        reader.require(is_self_signed == list.is_from_manager, "it has an entry that its kind of list may not");
        const bool has_option = command.role != Role::authority && reader.preamble(1) != 0;
        command.certificate = take_certificate(reader);
        if (has_option && is_self_signed) take_certificate(reader); // a link to its predecessor
        if (command.role != Role::root) command.url = reader.octets();
        if (has_option && !is_self_signed) reader.octets();
    }
    list.commands.push_back(command);
}

void read_command(Reader& reader, TrustList& list) {
    const unsigned kind = reader.choice();
    if (kind == 0) return read_addition(reader, list);
    reader.require(kind == 1 && list.is_delta, "it has a command that its kind of list may not");
    const unsigned what = reader.choice();
    if (what == 0) return list.commands.push_back({.adds = false, .removed = reader.number(sizeof(Id))});
    const ByteView url = reader.octets();
    if (what == 1) list.commands.push_back({.adds = false, .role = Role::distribution_centre, .url = url});
}

void read_elector_contents(Reader& reader, ElectorList& list) {
    const auto hashes = [&](std::size_t size, std::size_t limit) {
        std::vector<ByteView> all;
        reader.each([&] { all.push_back(reader.take(size)); }, limit);
        return all;
    };
    list.contents = reader.rest();
    const bool is_extended = reader.preamble(1) != 0;
    reader.require(reader.byte() == full_ieee_ctl, "its trust list is of an unknown type");
    list.series = reader.number(8);
    list.sequence = static_cast<std::uint16_t>(reader.number(2));
    list.effective = read_time32(reader);
    list.electors = hashes(48, max_electors);
    hashes(48, max_electors); // those that are removed, and so not approved
    list.roots = hashes(32, max_listed_certificates);
    list.removed_roots = hashes(32, max_listed_certificates);
    if (!is_extended) return;
    reader.each_extension([&](std::size_t index, ByteView contents) {
        if (index != 0) return;
        const std::int64_t quorum = reader.over(contents).signed_number();
        reader.require(quorum >= 1, "its quorum is under 1");
        list.quorum = static_cast<std::size_t>(quorum);
    });
}

} // namespace

TrustList::TrustList(Envelope signed_list, Reader payload)
    : envelope(std::move(signed_list)), issued(envelope.message.generation_time.value_or(0)) {
    enum : unsigned { from_manager = 5, from_root = 6 };
    const unsigned kind = payload.byte() == 1 ? payload.choice() : 0;
    payload.require(kind == from_manager || kind == from_root, "its payload is no trust list");
    is_from_manager = kind == from_manager;
    payload.extensible([&] {
        payload.require(payload.signed_number() == 1, "its version is not 1");
        due = read_time32(payload);
        is_delta = payload.byte() == 0;
        sequence = static_cast<std::uint8_t>(payload.byte());
        payload.each([&] { read_command(payload, *this); }, max_listed_certificates);
    });
    payload.require_end();
}

bool may_sign(ByteView ctl_ssp, const TrustList& list) {
    constexpr std::array<unsigned, 5> bit_of_role{0x40, 0x20, 0x10, 0x08, 0x80};
    unsigned needed = list.is_from_manager ? bit_of_role[0] : 0;
    for (const TrustList::Command& command : list.commands)
        needed |= command.adds ? bit_of_role.at(static_cast<std::size_t>(command.role)) : 0;
    return ctl_ssp.size() >= 2 && ctl_ssp[0] == 1 && (ctl_ssp[1] & needed) == needed;
}

ElectorList::ElectorList(Reader& reader) {
    reader.require(reader.byte() == full_ieee_ctl, "its trust list is of an unknown type");
    reader.within([&](Reader& inner) { read_elector_contents(inner, *this); });
    reader.within([&](Reader& inner) {
        inner.each([&] { certificates.push_back(take_certificate(inner)); }, max_listed_certificates);
    });
    reader.each([&] { votes.emplace_back(reader); }, max_electors);
}

Bytes ElectorList::start_of_vote() const {
    // An ScmsPdu of version 2, for managing certificates, with a ToBeSignedCtlSignature.
    return Writer().number(2).choice(4).choice(3).number(series, 8).number(full_ieee_ctl).number(sequence, 2).bytes;
}

} // namespace clhsm::rsu
