// The mechanisms of clhsm/pdcp.h.
#include "clhsm/pdcp.h"
#include "emulator/mechanisms/key_checks.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/partition/partition.h"
#include "host/packets/operation.h"

namespace clhsm::emulator {
namespace {

using host::Algorithm;

// The compute library reads a caller's structures where they lie.
#define CLHSM_SAME_PLACE(ours, theirs) (offsetof(CLHSM_PACKET, ours) == offsetof(host::PacketParameters, theirs))
static_assert(sizeof(CLHSM_PACKET) == sizeof(host::PacketParameters) &&
              CLHSM_SAME_PLACE(hIntegrityKey, integrity_key) && CLHSM_SAME_PLACE(count, count) &&
              CLHSM_SAME_PLACE(bits, bits) && CLHSM_SAME_PLACE(bearer, bearer) &&
              CLHSM_SAME_PLACE(direction, direction) && CLHSM_SAME_PLACE(headerBytes, header_size) &&
              CLHSM_SAME_PLACE(macBytes, mac_size) && CLHSM_SAME_PLACE(extraIv, extra_iv));
static_assert(CLHSM_PACKET_MAX_BYTES == host::max_packet_size);

std::optional<Algorithm> algorithm_for(CK_MECHANISM_TYPE type, Use use) {
    const auto after = [](Algorithm first, CK_ULONG steps) {
        return static_cast<Algorithm>(static_cast<CK_ULONG>(first) + steps);
    };
    if (type >= CKM_CLHSM_NEA0 && type <= CKM_CLHSM_NEA6) return after(Algorithm::nea0, type - CKM_CLHSM_NEA0);
    if (type >= CKM_CLHSM_NIA0 && type <= CKM_CLHSM_NIA6) return after(Algorithm::nia0, type - CKM_CLHSM_NIA0);
    if (type == CKM_CLHSM_KUZNYECHIK_CTR) return Algorithm::kuznyechik;
    if (type == CKM_CLHSM_SIMON_CTR) return Algorithm::simon_ctr;
    if (type == CKM_CLHSM_SIMON_ECB) return use == Use::encrypt ? Algorithm::simon_encrypt : Algorithm::simon_decrypt;
    return std::nullopt;
}

host::Status status_for(const Error& refusal) {
    switch (refusal.code()) {
    case CKR_KEY_HANDLE_INVALID: return host::Status::unknown_key;
    case CKR_KEY_TYPE_INCONSISTENT: return host::Status::bad_key_type;
    case CKR_KEY_FUNCTION_NOT_PERMITTED: return host::Status::key_forbids_use;
    case CKR_MECHANISM_INVALID: return host::Status::key_forbids_algorithm;
    case CKR_USER_NOT_LOGGED_IN: return host::Status::key_is_locked;
    default: throw refusal;
    }
}

// The cipher or the MAC of a request. A key that is named beforehand is checked at once.
host::PacketOperation::Keys keys_for(Partition& partition, CK_MECHANISM_TYPE type, Use use, CK_OBJECT_HANDLE usual) {
    const Algorithm algorithm = algorithm_for(type, use).value();
    if (is_null(algorithm)) return {};
    const auto find = [&partition, given = GivenMechanism({type, nullptr, 0}), use](CK_OBJECT_HANDLE handle) {
        const MechanismRequest request = make_request(partition, use, given, handle);
        require_uncounted(*request.key, request.stored);
        return request;
    };
    if (usual != CK_INVALID_HANDLE) {
        const host::AlgorithmFacts& facts = facts_of(algorithm);
        if (find(usual).secret().size() != facts.key_size)
            throw Error(CKR_KEY_SIZE_RANGE,
                        "a key for " + std::string(facts.name) + " has " + std::to_string(facts.key_size) + " bytes");
    }
    KeyRings& rings = partition.objects().key_rings();
    const auto source = [find, &rings](std::uint64_t handle, Secret& value) {
        try {
            const MechanismRequest request = find(handle);
            if (const std::optional<Day> last = last_day_of(request.key->attributes())) rings.note_last_day(*last);
            value = to_secret(request.secret());
            return host::Status::ok;
        } catch (const Error& refusal) {
            return status_for(refusal);
        }
    };
    return {rings.ring(algorithm, use, source), usual};
}

Task task_for(host::PacketUse use, host::PacketOperation::Keys cipher, host::PacketOperation::Keys integrity,
              const std::optional<CLHSM_PACKET>& packet) {
    Task task;
    task.operation = std::make_unique<host::PacketOperation>(use, std::move(cipher), std::move(integrity));
    task.inputs = {{CLHSM_COLUMN_DATA}, {CLHSM_COLUMN_PACKET}};
    if (use == host::PacketUse::verify) task.inputs.push_back({CLHSM_COLUMN_SIGNATURE});
    if (!packet) return task;
    task.inputs[1].otherwise = to_secret(bytes_of_value(*packet));
    require_parameter(
        task.operation->admit({ByteView(), bytes_of_value(*packet)}).status != host::Status::bad_parameter,
        "BEARER is 0 to 31, DIRECTION 0 or 1, and only the 256-bit set takes an extra IV or a MAC of 5 to 16 bytes");
    return task;
}

void require_same_key(const MechanismRequest& request, std::uint64_t named) {
    require_parameter(request.is_batch || named == CK_INVALID_HANDLE || named == request.handle,
                      "the parameters name another key than the call does");
}

Task prepare_one_algorithm(const MechanismRequest& request) {
    const CK_MECHANISM_TYPE type = request.mechanism.type;
    const bool has_parameters = request.given.parameter_size() != 0;
    std::optional<CLHSM_PACKET> packet;
    if (type == CKM_CLHSM_SIMON_ECB && !has_parameters) {
        packet = CLHSM_PACKET{};
    } else if (has_parameters || !request.is_batch) {
        packet = read_structure<CLHSM_PACKET>(request.given);
    }
    const bool ciphers = request.use == Use::encrypt || request.use == Use::decrypt;
    if (packet) require_same_key(request, ciphers ? packet->hCipherKey : packet->hIntegrityKey);
    auto keys = keys_for(request.partition, type, request.use, request.handle);
    if (ciphers) return task_for(host::PacketUse::cipher, std::move(keys), {}, packet);
    return task_for(request.use == Use::sign ? host::PacketUse::sign : host::PacketUse::verify, {}, std::move(keys),
                    packet);
}

Task prepare_pdcp(const MechanismRequest& request) {
    const auto parameters = read_structure<CLHSM_PDCP_PARAMS>(request.given);
    const std::optional<Algorithm> cipher = algorithm_for(parameters.cipher, request.use);
    const std::optional<Algorithm> integrity = algorithm_for(parameters.integrity, request.use);
    require_parameter(cipher && !is_mac(*cipher) && !is_ecb(*cipher) && integrity && is_mac(*integrity),
                      "PDCP takes a CKM_CLHSM_NEA or _CTR mechanism, and a CKM_CLHSM_NIA one");
    require_same_key(request, parameters.packet.hCipherKey);
    require_parameter(
        request.is_batch || parameters.packet.hIntegrityKey != CK_INVALID_HANDLE || integrity == Algorithm::nia0,
        "the parameters need hIntegrityKey");
    const bool protects = request.use == Use::encrypt;
    return task_for(protects ? host::PacketUse::protect : host::PacketUse::unprotect,
                    keys_for(request.partition, parameters.cipher, request.use, request.handle),
                    keys_for(request.partition, parameters.integrity, protects ? Use::sign : Use::verify,
                             parameters.packet.hIntegrityKey),
                    parameters.packet);
}

constexpr Family for_packets(CK_FLAGS flags, std::array<CK_KEY_TYPE, 2> types, CK_ULONG key_size) {
    return {.flags = flags,
            .key_types = types,
            .smallest_key = key_size,
            .largest_key = key_size,
            .prepare = prepare_one_algorithm,
            .items_name_keys = true};
}

constexpr CK_FLAGS both_ways = CKF_ENCRYPT | CKF_DECRYPT;
constexpr auto generic_only = only(CKK_GENERIC_SECRET);
constexpr std::array<CK_KEY_TYPE, 2> generic_or_aes{CKK_GENERIC_SECRET, CKK_AES};

} // namespace

constexpr Family families::null_cipher = for_packets(both_ways, only(any_secret_key), 0);
constexpr Family families::cipher_128 = for_packets(both_ways, generic_only, 16);
constexpr Family families::cipher_256 = for_packets(both_ways, generic_only, 32);
constexpr Family families::aes_cipher_128 = for_packets(both_ways, generic_or_aes, 16);
constexpr Family families::aes_cipher_256 = for_packets(both_ways, generic_or_aes, 32);
constexpr Family families::null_mac = for_packets(signs, only(any_secret_key), 0);
constexpr Family families::mac_128 = for_packets(signs, generic_only, 16);
constexpr Family families::mac_256 = for_packets(signs, generic_only, 32);
constexpr Family families::aes_mac_128 = for_packets(signs, generic_or_aes, 16);
constexpr Family families::aes_mac_256 = for_packets(signs, generic_or_aes, 32);
constexpr Family families::pdcp{.flags = both_ways,
                                .key_types = generic_or_aes,
                                .smallest_key = 16,
                                .largest_key = 32,
                                .prepare = prepare_pdcp,
                                .items_name_keys = true};

} // namespace clhsm::emulator
