#include "host/lattice/key_material.h"

#include "host/crypto/hash.h"
#include "host/error.h"
#include "host/kernels/lattice.h"
#include "host/lattice/lone_item.h"
#include "host/lattice/pipelines.h"

namespace clhsm::host {
namespace {

using Words = std::span<std::uint32_t>;

constexpr std::size_t seed_bytes = 32;
constexpr std::size_t degree = 256;

// Fields of one width, least significant bit first. Constant time.
class Fields {
public:
    explicit Fields(ByteView bytes) : next_(bytes.data()) {}

    std::uint32_t take(unsigned width) {
        for (; bits_ < width; bits_ += 8) pending_ |= std::uint32_t{*next_++} << bits_;
        bits_ -= width;
        return std::exchange(pending_, pending_ >> width) & ((1U << width) - 1);
    }

private:
    const std::uint8_t* next_;
    std::uint32_t pending_ = 0;
    unsigned bits_ = 0;
};

// Only the answer shows in the time that this takes.
void require_at_most(ByteView encoded, unsigned width, std::uint32_t most) {
    Fields fields(encoded);
    std::uint32_t margin = 0;
    for (std::size_t i = 0; i < encoded.size() * 8 / width; i++) margin |= most - fields.take(width);
    if (margin >> 31 != 0) throw InvalidKey("the key is damaged: one of its coefficients is out of range");
}

void put(Words tile, std::size_t row, ByteView bytes) { std::memcpy(&tile[row], bytes.data(), bytes.size()); }

Words poly_in(Words tile, std::size_t index) { return tile.subspan(CLHSM_KEY_MATRIX + degree * index, degree); }

// FIPS 204 algorithm 24.
struct SigningKey {
    SigningKey(const LatticeSet& set, ByteView key)
        : secret_bits(set.eta == 2 ? 3 : 4),
          rho(key.first(seed_bytes)),
          secret_seed(key.subspan(seed_bytes, seed_bytes)),
          secrets(key.subspan(4 * seed_bytes, degree / 8 * secret_bits * (set.l + set.k))),
          t0(key.subspan(4 * seed_bytes + secrets.size())) {}

    unsigned secret_bits;
    ByteView rho, secret_seed, secrets, t0;
};

Secret complete_signing_pair(const ParameterSet& set, ByteView private_key) {
    const LatticeSet& lattice = lattice_of(set);
    const SigningKey key(lattice, private_key);
    require_at_most(key.secrets, key.secret_bits, 2 * lattice.eta);
    const Pipeline& pipeline = lattice_pipeline(set, LatticeJob::generate);
    LoneItem item(pipeline);
    put(item.tile(), CLHSM_KEY_RHO, key.rho);
    put(item.tile(), CLHSM_KEY_SECRET_SEED, key.secret_seed);
    Fields secrets(key.secrets);
    for (std::uint32_t& word : item.tile().subspan(CLHSM_MLDSA_SECRETS, degree * (lattice.l + lattice.k)))
        word = secrets.take(key.secret_bits);
    Secret pair(set.public_size + set.private_size);
    if (item.run(pipeline.stages.last(2), {}, {}, pair) != Status::ok) throw InvalidKey("the key has no matrix");
    return pair;
}

// FIPS 203 section 7.3 asks only for the hash. A key whose s does not fit its t would reject every ciphertext.
Secret complete_kem_pair(const ParameterSet& set, ByteView private_key) {
    const ByteView s = private_key.first(set.public_size - seed_bytes);
    const ByteView public_key = private_key.subspan(s.size(), set.public_size);
    require_at_most(s, 12, CLHSM_MLKEM_Q - 1);
    check_encapsulation_key(public_key);

    const Secret expanded = expand_lattice_key(set, public_key, private_key);
    Secret message(seed_bytes);
    Secret made(set.result_size + shared_secret_size);
    Secret received(shared_secret_size);
    fill_random(message);
    run_alone(lattice_pipeline(set, LatticeJob::encapsulate), expanded, {message}, made);
    run_alone(lattice_pipeline(set, LatticeJob::decapsulate), expanded, {ByteView(made).first(set.result_size)},
              received);
    if (!same_secrets(received, ByteView(made).last(shared_secret_size)))
        throw InvalidKey("the key is damaged: its private and public parts do not match");
    return join<Secret>(
        {public_key, s, public_key, Hasher(Hash::sha3_256).update(public_key).finish(), private_key.last(seed_bytes)});
}

// These return how many polynomials follow the matrix.
std::size_t decode_kem_key(Words tile, const LatticeSet& set, ByteView public_key, ByteView private_key) {
    put(tile, CLHSM_KEY_PUBLIC_HASH, Hasher(Hash::sha3_256).update(public_key).finish());
    Fields t(public_key);
    for (std::size_t row = 0; row < set.k; row++) {
        for (std::uint32_t& word : poly_in(tile, row * (set.k + 1) + set.k)) word = t.take(12);
    }
    if (private_key.empty()) return 0;
    put(tile, CLHSM_KEY_SECRET_SEED, private_key.last(seed_bytes));
    Fields s(private_key);
    for (std::size_t row = 0; row < set.k; row++) {
        for (std::uint32_t& word : poly_in(tile, std::size_t{set.k} * (set.k + 1) + row)) word = s.take(12);
    }
    return set.k;
}

std::size_t decode_signing_key(Words tile, const LatticeSet& set, ByteView public_key, ByteView private_key) {
    put(tile, CLHSM_KEY_PUBLIC_HASH, shake256({public_key}, 2 * seed_bytes));
    Fields t1(public_key.subspan(seed_bytes));
    for (std::size_t row = 0; row < set.k; row++) {
        for (std::uint32_t& word : poly_in(tile, row * (set.l + 1) + set.l)) word = 0 - (t1.take(10) << 13);
    }
    if (private_key.empty()) return 0;
    const SigningKey key(set, private_key);
    put(tile, CLHSM_KEY_SECRET_SEED, key.secret_seed);
    const std::size_t first = std::size_t{set.k} * (set.l + 1);
    Fields secrets(key.secrets);
    for (std::size_t row = 0; row < set.l; row++) {
        for (std::uint32_t& word : poly_in(tile, first + row)) word = set.eta - secrets.take(key.secret_bits);
    }
    Fields t0(key.t0);
    for (std::size_t row = 0; row < set.k; row++) {
        for (std::uint32_t& word : poly_in(tile, first + row))
            word += (set.eta - secrets.take(key.secret_bits)) << CLHSM_S2_SHIFT;
        for (std::uint32_t& word : poly_in(tile, first + set.k + row)) word = 4096 - t0.take(13);
    }
    return std::size_t{2} * set.k;
}

} // namespace

Secret lattice_pair_from_seed(const ParameterSet& set, ByteView seed) {
    Secret pair(set.public_size + set.private_size);
    if (run_alone(lattice_pipeline(set, LatticeJob::generate), {}, {seed}, pair) != Status::ok)
        throw InvalidKey("the seed gives no key");
    return pair;
}

Secret complete_lattice_pair(const ParameterSet& set, ByteView private_key) {
    return set.signs() ? complete_signing_pair(set, private_key) : complete_kem_pair(set, private_key);
}

void check_encapsulation_key(ByteView key) {
    require_at_most(key.first(key.size() - seed_bytes), 12, CLHSM_MLKEM_Q - 1);
}

Secret expand_lattice_key(const ParameterSet& set, ByteView public_key, ByteView private_key) {
    const LatticeSet& lattice = lattice_of(set);
    LoneItem item(lattice_pipeline(set, LatticeJob::generate));
    const auto run = [&](const Kernel& kernel) {
        if (item.run(std::array{Stage{.kernel = &kernel, .variant = set.lattice}}, {}, {}, {}) != Status::ok)
            throw InvalidKey("the key has no matrix");
    };
    put(item.tile(), CLHSM_KEY_RHO, set.signs() ? public_key.first(seed_bytes) : public_key.last(seed_bytes));
    run(kernels::lattice_matrix);
    const std::size_t secrets =
        (set.signs() ? decode_signing_key : decode_kem_key)(item.tile(), lattice, public_key, private_key);
    if (set.signs()) run(kernels::mldsa_transform);
    const Words used =
        item.tile().first(CLHSM_KEY_MATRIX + degree * (std::size_t{lattice.k} * (lattice.l + 1) + secrets));
    return to_secret({reinterpret_cast<const std::uint8_t*>(used.data()), used.size_bytes()});
}

} // namespace clhsm::host
