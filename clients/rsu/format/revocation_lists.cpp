#include "clients/rsu/format/revocation_lists.h"

#include "clients/rsu/format/times.h"

namespace clhsm::rsu {
namespace {

std::uint16_t read_short(Reader& reader) { return static_cast<std::uint16_t>(reader.number(2)); }

void read_etsi_list(Reader& reader, RevocationList& list) {
    constexpr unsigned certificate_revocation_list = 4;
    reader.require(reader.byte() == 1 && reader.choice() == certificate_revocation_list, "its payload is no CRL");
    reader.extensible([&] {
        reader.require(reader.signed_number() == 1, "its version is not 1");
        list.issued = read_time32(reader);
        list.due = read_time32(reader);
        reader.each([&] { list.ids.push_back(reader.number(sizeof(Id))); });
    });
}

// An entry has had an extension marker, and so one more byte, since 2022. Nothing but the length says which it is.
void read_hashes(Reader& reader, RevocationList& list) {
    const auto read_all = [&](Reader& from, bool are_extensible) {
        list.ids.clear();
        const auto read_entry = [&] {
            from.take(2); // a HashedId10 ends in the HashedId8
            list.ids.push_back(from.number(sizeof(Id)));
            from.take(4); // its expiry
        };
        from.extensible([&] {
            list.serial = static_cast<std::uint32_t>(from.number(4));
            from.each([&] { are_extensible ? from.extensible(read_entry) : read_entry(); });
        });
        from.require_end();
    };
    const char* fault = nullptr;
    Reader trial(reader.rest(), fault);
    read_all(trial, true);
    read_all(reader, fault == nullptr);
}

void read_imax_group(Reader& reader, LinkageEntry entry, RevocationList& list) {
    const bool is_extended = reader.preamble(1) != 0;
    entry.last_period = read_short(reader);
    reader.each([&] {
        reader.extensible([&] { entry.seeds = {reader.array<16>(), reader.array<16>()}; });
        list.entries.push_back(entry);
    });
    if (!is_extended) return;
    entry.seed_count = 1;
    reader.each_extension([&](std::size_t index, ByteView contents) {
        Reader singles = reader.over(contents);
        if (index != 0) return;
        singles.each([&] {
            entry.seeds[0] = singles.array<16>();
            list.entries.push_back(entry);
        });
    });
}

void read_jmax_group(Reader& reader, RevocationList& list) {
    LinkageEntry entry;
    const auto read_la_group = [&] {
        entry.authorities = {read_short(reader), read_short(reader)};
        reader.each([&] { read_imax_group(reader, entry, list); });
    };
    reader.extensible([&] {
        entry.last_index = static_cast<std::uint8_t>(reader.byte());
        reader.each([&] { reader.extensible(read_la_group); });
    });
}

void read_groups(Reader& reader, std::uint8_t seed_count, RevocationList& list) {
    const auto read_entry = [&] {
        LinkageEntry entry{.last_period = read_short(reader), .is_group = true, .seed_count = seed_count};
        for (std::size_t i = 0; i < seed_count; i++) {
            entry.authorities.at(i) = read_short(reader);
            entry.seeds.at(i) = reader.array<16>();
        }
        list.entries.push_back(entry);
    };
    reader.each([&] { seed_count == 2 ? reader.extensible(read_entry) : read_entry(); });
}

// The form that names its algorithms can name only those of the other, in no bytes.
void read_linkage(Reader& reader, bool names_algorithms, RevocationList& list) {
    enum : unsigned { extensions = 0x80, individual = 0x40, groups = 0x20, single_groups = 0x10 };
    const unsigned present = reader.preamble(names_algorithms ? 4 : 3);
    list.first_period = read_short(reader);
    list.serial = reader.byte();
    if ((present & individual) != 0) reader.each([&] { read_jmax_group(reader, list); });
    if ((present & groups) != 0) read_groups(reader, 2, list);
    if ((present & single_groups) != 0) read_groups(reader, 1, list);
    if ((present & extensions) != 0) {
        reader.each_extension([&](std::size_t index, ByteView contents) {
            Reader inner = reader.over(contents);
            if (index == 0 && !names_algorithms) read_groups(inner, 1, list);
        });
    }
    std::size_t values = 0;
    std::size_t group_count = 0;
    for (const LinkageEntry& entry : list.entries) {
        values += entry.last_index;
        group_count += entry.is_group ? 1 : 0;
    }
    reader.require(values <= max_linkage_values, "it revokes over 12,000,000 linkage values in a period");
    reader.require(group_count <= max_group_entries, "it revokes over 10,000 groups");
}

void read_ieee_list(Reader& reader, RevocationList& list) {
    reader.require(reader.byte() == 1, "its version is not 1");
    list.series = read_short(reader);
    list.craca = reader.number(sizeof(Id));
    list.issued = read_time32(reader);
    list.due = read_time32(reader);
    const unsigned priority = reader.preamble(2);
    reader.take((priority & 0x40) != 0 ? 1 : 0);
    if ((priority & 0x80) != 0) reader.skip_extensions();

    const unsigned type = reader.choice();
    reader.require(type <= 5, "it is of an unknown type");
    list.is_delta = type % 2 == 1;
    list.kind = type <= 1 ? RevocationList::Kind::hashes : RevocationList::Kind::linkage;
    if (type <= 1) return read_hashes(reader, list);
    if (type <= 3) return read_linkage(reader, false, list);
    reader.within([&](Reader& inner) { read_linkage(inner, true, list); });
}

} // namespace

RevocationList::RevocationList(Envelope signed_list, Reader payload) : envelope(std::move(signed_list)) {
    (envelope.message.psid == etsi_crl_psid ? read_etsi_list : read_ieee_list)(payload, *this);
    payload.require_end();
    // Only IEEE 1609.2 calls that invalid. ETSI's is then overdue at once, and still revokes.
    payload.require(issued < due || kind == Kind::etsi, "the next list is due before this one was issued");
}

bool may_sign(ByteView crl_ssp, Id own, std::optional<Id> issuer, const RevocationList& list) {
    enum : unsigned { is_craca, issuer_is_craca };
    const char* fault = nullptr;
    Reader reader(crl_ssp, fault);
    bool has_series = false;
    reader.extensible([&] {
        reader.require(reader.byte() == 1, "its version is not 1");
        const unsigned role = reader.byte();
        reader.require((role == is_craca && own == list.craca) || (role == issuer_is_craca && issuer == list.craca),
                       "it is for another authority");
        reader.each([&] { has_series |= reader.number(2) == list.series; });
    });
    return fault == nullptr && has_series;
}

} // namespace clhsm::rsu
