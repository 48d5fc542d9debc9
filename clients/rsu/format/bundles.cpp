#include "clients/rsu/format/bundles.h"

#include "support/text.h"

namespace clhsm::rsu {
namespace {

using Kind = Bundle::Kind;

constexpr std::size_t max_lists = 1024;

bool starts_like_certificate(const Reader& reader) {
    return reader.starts_with({0x80, 3}) || reader.starts_with({0, 3});
}

// With a CRL, or with none and then a count of ballots.
bool starts_like_camp_crl(const Reader& reader) {
    const ByteView bytes = reader.rest();
    return reader.starts_with({0, 1}) && bytes.size() > 4 && (bytes[2] == 0 ? bytes[3] == 1 : bytes[4] == 0x81);
}

// A certificate may itself end in the bytes of a line end, so only what follows one is an editor's.
bool is_at_end(const Reader& reader) {
    return !reader.is_sound() ||
           text_of(reader.rest()).find_first_not_of(std::string_view(" \t\r\n\0", 5)) == std::string_view::npos;
}

class BundleReader {
public:
    explicit BundleReader(Bundle& bundle) : bundle_(bundle) {}

    void read_any(Reader& reader, int depth) {
        if (!reader.require(depth < max_depth, "it is nested too deeply")) return;
        if (starts_like_answer(reader)) {
            bundle_.kind = Kind::answer;
            Reader certificates = reader.over(read_answer(reader));
            while (!is_at_end(certificates)) add_certificate(certificates);
        } else if (starts_like_certificate(reader)) {
            while (!is_at_end(reader)) add_certificate(reader);
        } else if (reader.starts_with({3, 0x80})) {
            read_content_type(reader);
            reader.within([&](Reader& inner) { read_any(inner, depth + 1); });
        } else if (reader.starts_with({3, 0x81})) {
            bundle_.kind = Kind::list;
            while (!is_at_end(reader)) read_signed(reader, depth);
        } else if (reader.starts_with({2, 0x84}) && !reader.starts_with({2, 0x84, 0x84})) { // which is a status
            read_management_pdu(reader);
        } else if (reader.starts_with({1, 0x80})) {
            read_camp_chain_file(reader);
        } else if (starts_like_camp_crl(reader)) {
            read_camp_composite_crl(reader);
        } else {
            skip_other(reader);
        }
    }

private:
    void skip_other(Reader& reader) {
        reader.take(reader.rest().size());
        if (bundle_.revocation_lists.empty() && bundle_.trust_lists.empty()) bundle_.kind = Kind::other;
    }

    void add_certificate(Reader& reader) {
        bundle_.certificates.push_back(take_certificate(reader));
        reader.require(bundle_.certificates.size() <= max_listed_certificates, "it has over 4,096 certificates");
    }
    void add_certificates(Reader& reader) {
        reader.each([&] { add_certificate(reader); });
    }

    void read_signed(Reader& reader, int depth) {
        Envelope envelope(reader);
        Reader payload = reader.over(envelope.message.payload);
        const std::uint32_t psid = envelope.message.psid;
        if (!reader.require(++lists_ <= max_lists, "it has over 1,024 lists")) return;
        if (psid == ieee_crl_psid || psid == etsi_crl_psid) {
            bundle_.revocation_lists.emplace_back(std::move(envelope), payload);
        } else if (psid == etsi_ctl_psid) {
            bundle_.trust_lists.emplace_back(std::move(envelope), payload);
        } else if (psid == management_psid && payload.starts_with({1, 0x80}) && depth == 0) {
            read_camp_chain_file(payload); // each part of which must prove itself
            payload.require_end();
        } else if (reader.require(bundle_.kind != Kind::composite_crl, "it has a message in place of a CRL")) {
            skip_other(payload);
        }
    }
    void read_crls(Reader& reader) {
        reader.each([&] { read_signed(reader, 1); });
    }

    void read_home_list(Reader& reader) {
        reader.require(read_content_type(reader) == unsecured_data, "its trust list is not where it belongs");
        reader.within([&](Reader& inner) {
            inner.require(inner.number(3) == 0x028482, "its trust list is not where it belongs");
            bundle_.elector_lists.emplace_back(inner);
        });
    }

    // IEEE 1609.2.1's CertManagementPdu.
    void read_management_pdu(Reader& reader) {
        enum : unsigned { composite_crl, chain_file, elector_list };
        reader.take(2);
        const unsigned type = reader.choice();
        reader.require(type <= elector_list, "it is no chain file, trust list or composite CRL");
        bundle_.kind = type == composite_crl ? Kind::composite_crl : type == chain_file ? Kind::chain_file : Kind::list;
        if (type == elector_list) return void(bundle_.elector_lists.emplace_back(reader));
        reader.extensible([&] {
            if (type == composite_crl) read_crls(reader);
            read_home_list(reader);
            if (type == chain_file) add_certificates(reader);
        });
    }

    // Only their certificates are kept.
    static std::vector<ByteView> read_ballots(Reader& reader) {
        std::vector<ByteView> certificates;
        const auto read_ballot = [&] {
            certificates.push_back(take_certificate(reader));
            reader.each([&] { return Envelope(reader); }, max_electors);
        };
        reader.each([&] { reader.extensible(read_ballot); }, max_electors);
        return certificates;
    }

    void read_camp_chain_file(Reader& reader) {
        bundle_.kind = Kind::chain_file;
        reader.take(2);
        const unsigned scope = reader.choice();
        reader.require(scope <= 1, "it is neither a global chain file nor a local one");
        const bool is_local = scope == 1;
        reader.extensible([&] {
            reader.take(is_local ? 4 : 2); // versions
            if (is_local) reader.octets(); // the registration authority's host
            reader.extensible([&] {
                for (const ByteView root : read_ballots(reader)) bundle_.certificates.push_back(root);
                read_ballots(reader);
                add_certificate(reader); // the misbehaviour authority's
                add_certificates(reader);
            });
            if (is_local) add_certificates(reader);
        });
    }

    void read_camp_composite_crl(Reader& reader) {
        bundle_.kind = Kind::composite_crl;
        reader.extensible([&] {
            read_crls(reader);
            bundle_.removed_roots = read_ballots(reader);
            read_ballots(reader);
        });
    }

    Bundle& bundle_;
    std::size_t lists_ = 0;
};

} // namespace

Bundle::Bundle(ByteView bytes) {
    const char* fault = nullptr;
    Reader reader(bytes, fault);
    reader.require(bytes.size() <= max_bundle_size, "it has over 16 MiB");
    BundleReader(*this).read_any(reader, 0);
    reader.require(is_at_end(reader), "more bytes follow its end");
    if (fault == nullptr) return;
    const bool names_place = kind == Kind::certificates && !certificates.empty();
    throw Unfit((names_place ? "certificate " + std::to_string(certificates.size()) + " is malformed: " : "") + fault);
}

bool starts_like_bundle(ByteView bytes) {
    const char* fault = nullptr;
    const Reader reader(bytes, fault);
    return reader.starts_with({0x80, 3, 0}) || reader.starts_with({0, 3, 1}) || reader.starts_with({3, 0x80}) ||
           reader.starts_with({3, 0x81}) || reader.starts_with({2, 0x84}) || reader.starts_with({1, 0x80}) ||
           starts_like_camp_crl(reader);
}

bool starts_like_answer(Reader reader) {
    if (reader.starts_with({3, 0x80})) {
        const ByteView rest = reader.rest().subspan(2);
        const std::size_t length_size = !rest.empty() && rest[0] >= 0x80 ? rest[0] - 0x7fU : 1;
        return reader.over(rest.subspan(std::min(length_size, rest.size()))).starts_with({1, 0x80, 1});
    }
    return reader.starts_with({1, 0x80, 1});
}

ByteView read_answer(Reader& reader) {
    ByteView certificates;
    const auto read_pdu = [&](Reader& pdu) {
        pdu.take(2);
        const std::size_t count = pdu.count(max_chain_length);
        pdu.require(count != 0, "its list of certificates is empty");
        const ByteView start = pdu.rest();
        for (std::size_t i = 0; i < count; i++) take_certificate(pdu);
        certificates = pdu.since(start);
    };
    const bool is_wrapped = reader.starts_with({3});
    if (is_wrapped) read_content_type(reader);
    is_wrapped ? reader.within(read_pdu) : read_pdu(reader);
    return certificates;
}

} // namespace clhsm::rsu
