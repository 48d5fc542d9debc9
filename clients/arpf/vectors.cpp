#include "clients/arpf/vectors.h"

#include "clients/arpf/algorithm.h"
#include "clients/arpf/columns.h"
#include "clients/arpf/refusal.h"
#include "clients/token/c_interface.h"
#include "support/aka_vector.h"

#include <openssl/hmac.h>

namespace clhsm::arpf {
namespace {

using client::input_pointer;
using client::TokenSession;

constexpr std::size_t mac_size = 8;

// The module reads and writes these as runs of bytes.
static_assert(offsetof(clhsm_arpf_request, auts) - offsetof(clhsm_arpf_request, sqn) == 24);
static_assert(offsetof(clhsm_arpf_answer, xres) == 64);

struct Job {
    const clhsm_arpf_context& context;
    Algorithm algorithm;
    ByteView network;

    bool resynchronises() const { return context.kind == CLHSM_ARPF_RESYNC; }
    // Of RAND, and AUTS after it.
    std::uint32_t data_size() const { return resynchronises() ? 30 : context.has_rand != 0 ? 16 : 0; }
    CK_ULONG flags() const { return LUNA_5G_ENCRYPTED_OP | (algorithm.has_op ? 0 : LUNA_5G_OPC); }
};

Job job_for(const clhsm_arpf_context& context) {
    if (static_cast<unsigned>(context.kind) > CLHSM_ARPF_RESYNC) throw std::invalid_argument("unknown kind");
    const Job job{
        context, Algorithm::parse(context.algorithm != nullptr ? context.algorithm : ""),
        context.kind < CLHSM_ARPF_UMTS ? client::given_bytes(context.network, context.network_size) : ByteView()};
    if (context.kind == CLHSM_ARPF_EPS && job.network.size() != 3)
        throw Refusal(CLHSM_ARPF_BAD_NETWORK, "a PLMN id has 3 bytes");
    if (context.kind < CLHSM_ARPF_EPS && (job.network.empty() || job.network.size() > longest_network_name))
        throw Refusal(CLHSM_ARPF_BAD_NETWORK, "a network's name has 1 to 255 bytes");
    if (context.kind == CLHSM_ARPF_UMTS && job.algorithm.ck_size + job.algorithm.ik_size != derived_key_size)
        throw Refusal(CLHSM_ARPF_BAD_RECORD, "a UMTS vector has room only for a CK and an IK of 16 bytes");
    return job;
}

void settle(const TokenSession& session, const Job& job, CK_RV code, clhsm_arpf_answer& answer) {
    if (code == CKR_OK) {
        const std::size_t size = job.context.kind == CLHSM_ARPF_5G_AKA ? xres_star_size : job.algorithm.res_size;
        answer.xres_size = static_cast<std::uint32_t>(job.resynchronises() ? 0 : size);
        answer.status = CLHSM_ARPF_OK;
        return;
    }
    if (code != CKR_SIGNATURE_INVALID && !says_bad_record(code)) session.module().check(code, "make a vector");
    answer = {};
    answer.status = code == CKR_SIGNATURE_INVALID ? CLHSM_ARPF_BAD_AUTS : CLHSM_ARPF_BAD_RECORD;
}

void answer_in_batch(const TokenSession& session, CK_OBJECT_HANDLE key, const Job& job,
                     std::span<const clhsm_arpf_request> requests, std::span<clhsm_arpf_answer> answers) {
    const Algorithm& algorithm = job.algorithm;
    CLHSM_AKA_PARAMS parameters{
        {},       algorithm.family,  job.network.size(), input_pointer(job.network), algorithm.res_size,
        mac_size, algorithm.ck_size, algorithm.ik_size,  algorithm.iterations};
    parameters.subscriber.ulMilenageFlags = job.flags() | (algorithm.has_f5_star_star ? CLHSM_AKA_F5_STAR_STAR : 0);
    constexpr std::array types{CKM_CLHSM_5G_AKA, CKM_CLHSM_EAP_AKA_PRIME, CKM_CLHSM_EPS_AKA, CKM_CLHSM_UMTS_AKA,
                               CKM_CLHSM_AKA_RESYNC};
    CK_MECHANISM mechanism{types.at(job.context.kind), &parameters, sizeof parameters};

    const std::size_t count = requests.size();
    std::vector<std::uint32_t> numbers(6 * count);
    const auto array = [&](std::size_t index) { return &numbers[index * count]; };
    for (std::size_t item = 0; item < count; item++) {
        array(0)[item] = static_cast<std::uint32_t>(bytes_in(requests[item].key).size());
        array(1)[item] = static_cast<std::uint32_t>(bytes_in(requests[item].operator_key).size());
    }
    const clhsm_arpf_request& first = requests.front();
    std::vector columns{column_of(CLHSM_COLUMN_WRAPPED_KEY, requests, first.key.bytes, array(0)),
                        column_of(CLHSM_COLUMN_OPERATOR_KEY, requests, first.operator_key.bytes, array(1))};
    if (!job.resynchronises()) {
        std::fill_n(array(2), count, sizeof first.sqn + sizeof first.amf);
        columns.push_back(column_of(CLHSM_COLUMN_SEQUENCE, requests, first.sqn, array(2)));
    }
    if (job.data_size() != 0) {
        std::fill_n(array(3), count, job.data_size());
        columns.push_back(column_of(CLHSM_COLUMN_DATA, requests, first.rand, array(3)));
    }
    columns.push_back(column_of(CLHSM_COLUMN_RESULT, answers, answers.front().rand, array(4)));

    const CLHSM_BATCH batch{sizeof batch,   CKF_SIGN,       &mechanism, key, count,
                            columns.data(), columns.size(), array(5),   0};
    session.module().check(session.module().batch().Run(session.handle(), &batch), "use the storage key");
    for (std::size_t item = 0; item < count; item++) {
        clhsm_arpf_answer& answer = answers[item];
        if (job.resynchronises()) std::swap_ranges(answer.sqn, std::end(answer.sqn), answer.rand);
        settle(session, job, array(5)[item], answer);
    }
}

struct OpensslHmac {
    void update(ByteView whole) { message = whole; }
    void finish(ByteSpan tag) const {
        if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), message.data(), message.size(), tag.data(),
                 nullptr) == nullptr)
            throw std::runtime_error("OpenSSL cannot derive a key");
    }

    ByteView key;
    ByteView message{};
};

// A Luna gives RAND, XRES, CK, IK, SQN xor AK and MAC-A.
void derive_here(const Job& job, ByteView given, ByteView amf, clhsm_arpf_answer& answer) {
    const Algorithm& sizes = job.algorithm;
    if (given.size() != 16 + sizes.res_size + sizes.ck_size + sizes.ik_size + 6 + mac_size)
        throw std::runtime_error("the token's vector has an unexpected length");
    const auto take = [&](std::size_t size) { return std::exchange(given, given.subspan(size)).first(size); };
    const Quintet parts{take(16), take(sizes.res_size), take(sizes.ck_size + sizes.ik_size), take(6),
                        amf,      take(mac_size)};
    constexpr std::array kinds{VectorKind::five_g, VectorKind::eap_aka_prime, VectorKind::eps, VectorKind::umts};
    OpensslHmac hmac{parts.ck_and_ik};
    write_vector(kinds.at(job.context.kind), job.network, parts, hmac,
                 {reinterpret_cast<std::uint8_t*>(&answer), offsetof(clhsm_arpf_answer, xres_size)});
}

CK_RV answer_as_luna(const TokenSession& session, CK_OBJECT_HANDLE key, const Job& job,
                     const clhsm_arpf_request& request, clhsm_arpf_answer& answer) {
    const Algorithm& algorithm = job.algorithm;
    if (algorithm.family == CLHSM_AKA_MILENAGE_256)
        throw Refusal(CLHSM_ARPF_FORBIDDEN_KEY, "this token has no MILENAGE-256");
    const ByteView ki = bytes_in(request.key);
    const ByteView op = bytes_in(request.operator_key);
    // A wrong length would be a fault in the parameters, and so in the whole call.
    if (op.size() != algorithm.operator_key_size() + 8 || (ki.size() != 24 && ki.size() != op.size()))
        return CKR_WRAPPED_KEY_LEN_RANGE;
    CK_MILENAGE_SIGN_PARAMS milenage{job.flags(), ki.size(), input_pointer(ki), op.size(), input_pointer(op), 0, 0,
                                     {},          {}};
    CK_TUAK_SIGN_PARAMS tuak{
        job.flags(), ki.size(),          input_pointer(ki), op.size(),         input_pointer(op), algorithm.iterations,
        0,           algorithm.res_size, mac_size,          algorithm.ck_size, algorithm.ik_size, {},
        {}};
    const bool is_tuak = algorithm.family == CLHSM_AKA_TUAK;
    if (!job.resynchronises()) {
        std::ranges::copy(request.sqn, is_tuak ? tuak.sqn : milenage.sqn);
        std::ranges::copy(request.amf, is_tuak ? tuak.amf : milenage.amf);
    }
    CK_MECHANISM mechanism =
        is_tuak ? CK_MECHANISM{job.resynchronises() ? CKM_TUAK_RESYNC : CKM_TUAK, &tuak, sizeof tuak}
                : CK_MECHANISM{job.resynchronises() ? CKM_MILENAGE_RESYNC : CKM_MILENAGE, &milenage, sizeof milenage};

    Bytes data = join({request.rand, request.auts});
    Secret result(128);
    CK_ULONG size = result.size();
    CK_RV code = session.module()->C_SignInit(session.handle(), &mechanism, key);
    if (code == CKR_OK)
        code = session.module()->C_Sign(session.handle(), data.data(), job.data_size(), result.data(), &size);
    if (code != CKR_OK) return code;
    if (job.resynchronises()) {
        std::copy_n(result.begin(), sizeof answer.sqn, answer.sqn);
    } else {
        derive_here(job, ByteView(result).first(std::min(size, result.size())), request.amf, answer);
    }
    return CKR_OK;
}

} // namespace

void answer_all(LabelledKeys& keys, const clhsm_arpf_context& context, std::span<const clhsm_arpf_request> requests,
                std::span<clhsm_arpf_answer> answers) {
    const Job job = job_for(context);
    keys.use([&](const TokenSession& session, const LabelledKeys::Find& find) {
        std::ranges::fill(answers, clhsm_arpf_answer{});
        const CK_OBJECT_HANDLE key = find(context.storage_key).handle;
        if (session.module().has_batches()) return answer_in_batch(session, key, job, requests, answers);
        for (std::size_t item = 0; item < requests.size(); item++)
            settle(session, job, answer_as_luna(session, key, job, requests[item], answers[item]), answers[item]);
    });
}

} // namespace clhsm::arpf
