#include "bench/workloads/packet_traffic.h"

#include "bench/harness/measure.h"

namespace clhsm::bench {
namespace {

// Threads would cost a small batch more than they save, and would move it out of the cache.
void over_packets(const Traffic& traffic, const std::function<void(std::size_t, std::size_t)>& work) {
    if (traffic.count * traffic.size < std::size_t{1} << 20) return work(0, traffic.count);
    on_all_cores(traffic.count, work);
}

} // namespace

const std::vector<PacketKind>& all_packet_kinds() {
    static const std::vector<PacketKind> all = [] {
        std::vector<PacketKind> kinds{{"kuznyechik", CKM_CLHSM_KUZNYECHIK_CTR}, {"simon", CKM_CLHSM_SIMON_CTR}};
        for (CK_ULONG number = 1; number <= 6; number++) {
            const std::string digit = std::to_string(number);
            kinds.push_back({"nea" + digit, CKM_CLHSM_NEA0 + number});
            kinds.push_back({"nia" + digit, CKM_CLHSM_NIA0 + number});
            kinds.push_back({"pdcp" + digit, CKM_CLHSM_NEA0 + number, CKM_CLHSM_NIA0 + number});
        }
        return kinds;
    }();
    return all;
}

Bearers::Bearers(const client::TokenSession& session, const PacketKind& kind, std::size_t given_count)
    : count(given_count) {
    reference::Random random = fresh_random();
    while (values.size() < count * (kind.integrity != 0 ? 2 : 1)) {
        values.push_back(reference::random_bytes(random, plain::key_size(kind.mechanism)));
        handles.push_back(session.create(client::Template()
                                             .number(CKA_CLASS, CKO_SECRET_KEY)
                                             .number(CKA_KEY_TYPE, CKK_GENERIC_SECRET)
                                             .bytes(CKA_VALUE, values.back())));
    }
}

Traffic::Traffic(const client::TokenSession& session, const PacketKind& kind, const Bearers& bearers,
                 std::size_t given_count, std::size_t given_size, bool pinned)
    : count(given_count),
      size(given_size),
      result_size(plain::is_mac(kind.mechanism) ? 4 : size + (kind.integrity != 0 ? 4 : 0)),
      bearer_of(count),
      packets(count),
      lengths(count),
      statuses(count) {
    data.allocate(session, pinned, count, size);
    results.allocate(session, pinned, count, result_size);
    expected.allocate(session, false, count, result_size);
    on_all_cores(count, [&](std::size_t begin, std::size_t end) {
        reference::Random random = fresh_random();
        for (std::size_t item = begin; item < end; item++) {
            const std::size_t bearer = bearer_of[item] = static_cast<std::uint32_t>(random() % bearers.count);
            const std::size_t second = kind.integrity != 0 ? bearers.count + bearer : bearer;
            CLHSM_PACKET& packet = packets[item];
            packet.hCipherKey = bearers.handles[bearer];
            packet.hIntegrityKey = bearers.handles[second];
            packet.count = static_cast<std::uint32_t>(random());
            packet.bearer = bearer % 32;
            packet.direction = random() % 2;
            packet.headerBytes = kind.integrity != 0 && size >= 3 ? 3 : 0;
            for (std::size_t at = 0; at < size; at += 8)
                std::copy_n(bytes_of_value(random()).begin(), std::min<std::size_t>(8, size - at), &data.at(item)[at]);
            expected.set(item, kind.integrity != 0
                                   ? plain::protect(kind.mechanism, bearers.values[bearer], kind.integrity,
                                                    bearers.values[second], packet, data.at(item))
                                   : plain::apply(kind.mechanism, bearers.values[bearer], packet, data.at(item)));
        }
    });
}

void Traffic::poison() {
    over_packets(*this, [&](std::size_t begin, std::size_t end) {
        std::fill_n(results.at(begin).data(), (end - begin) * result_size, 0xa5);
        std::fill(lengths.data() + begin, lengths.data() + end, UINT32_MAX);
        std::fill(statuses.data() + begin, statuses.data() + end, UINT32_MAX);
    });
}

void Traffic::check(const char* who, bool has_statuses) const {
    const auto is_right = [&](std::size_t item) {
        return same_bytes(results.at(item), expected.at(item)) &&
               (!has_statuses || (statuses[item] == CKR_OK && lengths[item] == result_size));
    };
    over_packets(*this, [&](std::size_t begin, std::size_t end) { check_all(begin, end, is_right, who); });
}

} // namespace clhsm::bench
