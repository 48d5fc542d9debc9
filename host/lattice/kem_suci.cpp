#include "host/lattice/kem_suci.h"

#include "host/crypto/aes_ctr.h"
#include "host/crypto/mac.h"
#include "host/lattice/lone_item.h"

namespace clhsm::host {
namespace {

constexpr std::size_t kem_tag_size = CLHSM_KEM_SUCI_TAG_BYTES;

// What both directions do around ML-KEM, in OpenSSL.
class KemSuciWorker : public Worker {
protected:
    KemSuciWorker(const PostQuantumKey& key, LatticeJob job)
        : key_(key),
          is_hybrid_(&key.set() == &x_wing),
          lattice_size_(parameter_sets.at(key.set().lattice).result_size),
          pipeline_(lattice_pipeline(parameter_sets.at(key.set().lattice), job)),
          item_(pipeline_) {}

    Secret through_lattice(ByteView input) {
        Secret output(pipeline_.usual_output_size);
        if (item_.run(pipeline_.stages, key_.expanded(), {input}, output) != Status::ok)
            throw std::logic_error("ML-KEM refused an item");
        return output;
    }

    void derive_keys(ByteView kem_ciphertext, ByteView lattice_secret, ByteView curve_secret) {
        Secret secret = to_secret(lattice_secret);
        if (is_hybrid_) {
            Hasher combiner(Hash::sha3_256);
            combiner.update(lattice_secret).update(curve_secret).update(kem_ciphertext.subspan(lattice_size_));
            combiner.update(key_.x25519().public_value()).update(bytes_of(R"(\.//^\)")).finish(secret);
        }
        const Bytes scheme{0, 0, 0, is_hybrid_ ? std::uint8_t{CLHSM_SCHEME_XWING} : std::uint8_t{CLHSM_SCHEME_MLKEM}};
        keys_ = shake256({bytes_of("SUCI"), scheme, secret, kem_ciphertext}, 80);
    }

    void cipher(ByteView input, ByteSpan output) {
        aes_.apply(ByteView(keys_).first(32), ByteView(keys_).subspan(32, 16), input, output);
    }

    Secret tag_of(ByteView ciphertext) const {
        Secret tag = Mac(Hash::sha256, ByteView(keys_).last(32)).update(ciphertext).finish();
        tag.resize(kem_tag_size);
        return tag;
    }

    const PostQuantumKey& key_;
    bool is_hybrid_;
    std::size_t lattice_size_;

private:
    const Pipeline& pipeline_;
    LoneItem item_;
    AesCtr aes_{32, 4};
    Secret keys_;
};

class KemOpener final : public KemSuciWorker {
public:
    explicit KemOpener(const PostQuantumKey& key) : KemSuciWorker(key, LatticeJob::decapsulate) {
        if (is_hybrid_) agreement_.emplace(key.x25519());
    }

    Status process(const Inputs& inputs, ByteSpan& output) override {
        const ByteView kem_ciphertext = inputs[0].first(key_.set().result_size);
        const ByteView ciphertext = inputs[0].subspan(kem_ciphertext.size(), output.size());
        const std::optional<Secret> agreed =
            agreement_ ? agreement_->with(kem_ciphertext.subspan(lattice_size_)) : Secret();
        if (!agreed) return Status::bad_point;
        derive_keys(kem_ciphertext, through_lattice(kem_ciphertext.first(lattice_size_)), *agreed);
        if (!same_secrets(tag_of(ciphertext), inputs[0].last(kem_tag_size))) return Status::bad_mac;
        cipher(to_bytes(ciphertext), output); // which may lie where the input does
        return Status::ok;
    }

private:
    std::optional<Agreement> agreement_;
};

class KemConcealer final : public KemSuciWorker {
public:
    explicit KemConcealer(const PostQuantumKey& key) : KemSuciWorker(key, LatticeJob::encapsulate) {}

    Status process(const Inputs& inputs, ByteSpan& output) override {
        const Secret made = through_lattice(inputs[1].first(32));
        Bytes result = to_bytes(ByteView(made).first(lattice_size_));
        std::optional<Secret> agreed = Secret();
        if (is_hybrid_) {
            const auto ephemeral = EcKey::from_private(Curve::x25519, inputs[1].last(32));
            append(result, ephemeral->public_value());
            agreed = Agreement(*ephemeral).with(key_.x25519().public_value());
        }
        if (!agreed) return Status::bad_point;
        derive_keys(result, ByteView(made).last(shared_secret_size), *agreed);
        Bytes ciphertext(inputs[0].size());
        cipher(inputs[0], ciphertext);
        result = join({result, ciphertext, tag_of(ciphertext)});
        std::copy(result.begin(), result.end(), output.begin());
        return Status::ok;
    }
};

} // namespace

KemSuciDecrypt::KemSuciDecrypt(PostQuantumKey::Pointer key)
    : key_(std::move(key)), pipeline_(lattice_pipeline(key_->set(), LatticeJob::open_suci)) {
    if (key_->private_value().empty()) throw std::invalid_argument("opening a SUCI needs a private key");
}

Admission KemSuciDecrypt::admit(const Inputs& inputs) const {
    const std::size_t overhead = key_->set().result_size + kem_tag_size;
    if (inputs[0].size() < overhead || inputs[0].size() > overhead + max_suci_plaintext) return {Status::bad_length};
    return {Status::ok, inputs[0].size() - overhead};
}

std::shared_ptr<Worker> KemSuciDecrypt::worker() const { return std::make_shared<KemOpener>(*key_); }

Admission KemSuciEncrypt::admit(const Inputs& inputs) const {
    if (inputs[0].size() > max_suci_plaintext || inputs[1].size() != random_size) return {Status::bad_length};
    return {Status::ok, key_->set().result_size + inputs[0].size() + kem_tag_size};
}

std::shared_ptr<Worker> KemSuciEncrypt::worker() const { return std::make_shared<KemConcealer>(*key_); }

} // namespace clhsm::host
