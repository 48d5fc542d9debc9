// ML-KEM, ML-DSA, SLH-DSA and HSS, as PKCS#11 3.2 has them, and Falcon.
#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/secrecy/rules.h"
#include "host/lattice/falcon.h"
#include "host/lattice/operation.h"
#include "host/operations/hss.h"
#include "host/operations/slh_dsa.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

using host::LatticeJob;
using host::LatticeOperation;
using host::Reach;

Task prepare_ml_kem(const MechanismRequest& request) {
    require_no_parameters(request.given);
    const bool encapsulates = request.use == Use::encapsulate;
    const Attributes imposed =
        request.key->attributes().nested(encapsulates ? CKA_ENCAPSULATE_TEMPLATE : CKA_DECAPSULATE_TEMPLATE);
    require(!request.is_batch ||
                !(imposed.flag(CKA_SENSITIVE) || (imposed.has(CKA_EXTRACTABLE) && !imposed.flag(CKA_EXTRACTABLE))),
            CKR_KEY_FUNCTION_NOT_PERMITTED, "a batch gives its secrets out, which the key's template forbids");
    if (request.is_batch && !encapsulates) require_none_of(Duty::deriving, request.partition, *request.key);
    Task task{std::make_unique<LatticeOperation>(encapsulates ? LatticeJob::encapsulate : LatticeJob::decapsulate,
                                                 request.key->post_quantum_key())};
    if (encapsulates) task.inputs = {TaskInput::drawn()};
    return task;
}

// A signature operation whose message is a digest that the caller has made. It has no kernels.
class OnDigest final : public host::Operation {
public:
    OnDigest(std::unique_ptr<Operation> inner, std::size_t size) : inner_(std::move(inner)), size_(size) {}

    std::span<const host::Column> columns() const override { return inner_->columns(); }
    host::Admission admit(const host::Inputs& inputs) const override {
        return inputs[2].size() == size_ ? inner_->admit(inputs) : host::Admission{host::Status::bad_length};
    }
    std::shared_ptr<host::Worker> worker() const override { return inner_->worker(); }

private:
    std::unique_ptr<Operation> inner_;
    std::size_t size_;
};

// What comes before the message or its digest in M' (FIPS 204 algorithms 2 and 4, and the same in FIPS 205).
Secret prefix_for(ByteView context, std::optional<host::Hash> hash) {
    require_parameter(context.size() <= 255, "a context has at most 255 bytes");
    auto prefix = join<Secret>({Bytes{hash.has_value(), static_cast<std::uint8_t>(context.size())}, context});
    if (!hash) return prefix;
    // The last arc of each one's OID, in the order of host::Hash.
    constexpr std::array<std::uint8_t, host::hash_count> arcs{0, 4, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12};
    require_parameter(hash != host::Hash::sha1, "the hash must be of SHA-2 or SHA-3");
    append(prefix, join({hex("06096086480165030402"), Bytes{arcs.at(static_cast<std::size_t>(*hash))}}));
    return prefix;
}

CK_HASH_SIGN_ADDITIONAL_CONTEXT read_signing_parameters(const GivenMechanism& given, bool names_hash) {
    if (names_hash) return read_structure<CK_HASH_SIGN_ADDITIONAL_CONTEXT>(given);
    if (given.parameter_size() == 0) return {};
    const auto plain = read_structure<CK_SIGN_ADDITIONAL_CONTEXT>(given);
    return {plain.hedgeVariant, plain.pContext, plain.ulContextLen, 0};
}

// A batch always takes them, and a single call does if its message fits a chunk.
void add_kernels(Task& task, const MechanismRequest& request, std::unique_ptr<host::Operation> operation) {
    (request.is_batch ? task.on_message : task.shortcut) = std::move(operation);
    task.shortcut_applies = [](ByteView message) { return message.size() <= host::max_item_bytes; };
}

Task prepare_post_quantum_signature(const MechanismRequest& request) {
    const bool takes_digest = request.mechanism.type == CKM_HASH_ML_DSA || request.mechanism.type == CKM_HASH_SLH_DSA;
    const bool takes_mu = request.mechanism.type == CKM_EXTMU_ML_DSA;
    // Thales's sample gives it the structure with a hash, of which it has no need.
    const bool is_longer =
        takes_digest || (takes_mu && request.given.parameter_size() == sizeof(CK_HASH_SIGN_ADDITIONAL_CONTEXT));
    const CK_HASH_SIGN_ADDITIONAL_CONTEXT parameters = read_signing_parameters(request.given, is_longer);
    const std::optional<host::Hash> hash = takes_digest ? read_hash(parameters.hash) : request.mechanism.hash;
    const bool is_signing = request.use == Use::sign;
    require_parameter(!is_signing || parameters.hedgeVariant <= CKH_DETERMINISTIC_REQUIRED,
                      "hedgeVariant must be a CKH_ value");

    const auto key = request.key->post_quantum_key();
    const bool is_lattice = key->set().kind == host::PostQuantum::ml_dsa;
    const bool has_kernels = is_lattice || (!is_signing && has_slh_dsa_kernels(key->set()));
    const auto operation = [&](Reach reach) -> std::unique_ptr<host::Operation> {
        if (!has_kernels) return std::make_unique<host::SlhDsa>(is_signing, key);
        if (!is_lattice) return std::make_unique<host::SlhDsaVerify>(key, reach);
        return std::make_unique<LatticeOperation>(is_signing ? LatticeJob::sign : LatticeJob::verify, key, reach);
    };
    const bool is_deterministic = parameters.hedgeVariant == CKH_DETERMINISTIC_REQUIRED;
    const TaskInput randomness = is_deterministic ? TaskInput::fixed(Secret(is_lattice ? 32 : 0)) : TaskInput::drawn();

    Task task;
    task.inputs = {
        is_signing ? randomness : TaskInput{CLHSM_COLUMN_SIGNATURE},
        TaskInput::fixed(prefix_for(read_bytes(request.given, parameters.pContext, parameters.ulContextLen), hash)),
        {CLHSM_COLUMN_DATA}};
    if (takes_mu) {
        require_parameter(parameters.ulContextLen == 0, "a context goes into mu, so the parameters can have none");
        task.operation = operation(Reach::given_mu);
        return task;
    }
    task.prehash = request.mechanism.hash;
    task.operation = operation(Reach::long_messages);
    if (takes_digest && hash)
        task.operation = std::make_unique<OnDigest>(std::move(task.operation), digest_size(*hash));
    if (has_kernels && !hash) add_kernels(task, request, operation(Reach::batches));
    return task;
}

Task prepare_falcon(const MechanismRequest& request) {
    require_no_parameters(request.given);
    const auto key = request.key->post_quantum_key();
    Task task{std::make_unique<host::FalconVerify>(key, Reach::long_messages),
              {{CLHSM_COLUMN_SIGNATURE}, {CLHSM_COLUMN_DATA}}};
    add_kernels(task, request, std::make_unique<host::FalconVerify>(key));
    return task;
}

Task prepare_hss(const MechanismRequest& request) {
    require_no_parameters(request.given);
    return {std::make_unique<host::HssVerify>(request.key->attributes().bytes(CKA_VALUE)), data_and_signature()};
}

} // namespace

constexpr Family families::falcon{CKF_VERIFY, only(CKK_CLHSM_FALCON), 897, 897, prepare_falcon};
constexpr Family families::hss{CKF_VERIFY, only(CKK_HSS), 52, 60, prepare_hss};
constexpr Family families::ml_kem{CKF_ENCAPSULATE | CKF_DECAPSULATE, only(CKK_ML_KEM), 800, 1568, prepare_ml_kem};
constexpr Family families::ml_dsa{signs, only(CKK_ML_DSA), 1312, 2592, prepare_post_quantum_signature};
constexpr Family families::slh_dsa{signs, only(CKK_SLH_DSA), 32, 64, prepare_post_quantum_signature};

} // namespace clhsm::emulator
