// Debian's Kuznyechik is in an engine.
#define OPENSSL_SUPPRESS_DEPRECATED
#include "bench/peers/packet_libraries.h"

#include "support/handles.h"
#include "support/ipsec_mb.h"

#include <openssl/evp.h>
#if __has_include(<openssl/engine.h>) && !defined(OPENSSL_NO_ENGINE)
#include <openssl/engine.h>
#define CLHSM_HAS_ENGINES
#endif

namespace clhsm::bench {
namespace {

std::vector<plain::Block> ivs_of(CK_MECHANISM_TYPE mechanism, const Traffic& traffic) {
    std::vector<plain::Block> ivs;
    ivs.reserve(traffic.count);
    for (const CLHSM_PACKET& packet : traffic.packets) ivs.push_back(plain::iv_for(mechanism, packet));
    return ivs;
}

// Each key has a context of its own.
Rival through_evp(std::string name, const EVP_CIPHER* cipher, ENGINE* engine, const PacketKind& kind,
                  const Bearers& bearers, const Traffic& traffic) {
    const auto contexts = std::make_shared<std::vector<Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free>>>();
    for (const Bytes& key : bearers.values) {
        if (EVP_EncryptInit_ex(contexts->emplace_back(EVP_CIPHER_CTX_new()).get(), cipher, engine, key.data(),
                               nullptr) != 1)
            throw std::runtime_error(name + " refused a key");
    }
    return {std::move(name),
            [contexts, engine, &traffic, ivs = ivs_of(kind.mechanism, traffic)](std::size_t begin, std::size_t end) {
                for (std::size_t item = begin; item < end; item++) {
                    EVP_CIPHER_CTX* context = (*contexts)[traffic.bearer_of[item]].get();
                    int size = 0;
                    EVP_EncryptInit_ex(context, nullptr, nullptr, nullptr, ivs[item].data());
                    // The engine's IV is half a block, and it leaves the other half as the last packet did.
                    if (engine != nullptr)
                        std::copy(ivs[item].begin(), ivs[item].end(), EVP_CIPHER_CTX_iv_noconst(context));
                    EVP_EncryptUpdate(context, traffic.results.at(item).data(), &size, traffic.data.at(item).data(),
                                      static_cast<int>(traffic.size));
                }
            }};
}

#ifdef CLHSM_HAS_IPSEC_MB

// Its burst and N-buffer calls, which are faster than its jobs.
class MultiBufferRival {
public:
    MultiBufferRival(IpsecMb manager, CK_MECHANISM_TYPE mechanism, const Bearers& bearers, const Traffic& traffic)
        : manager_(std::move(manager)),
          mechanism_(mechanism),
          traffic_(traffic),
          ivs_(ivs_of(mechanism, traffic)),
          keys_(bearers.count) {
        Key unused{};
        for (std::size_t i = 0; i < keys_.size(); i++) {
            const std::uint8_t* value = bearers.values[i].data();
            std::copy_n(value, 16, keys_[i].bytes.begin());
            if (mechanism == CKM_CLHSM_NEA1)
                IMB_SNOW3G_INIT_KEY_SCHED(manager_, value, reinterpret_cast<snow3g_key_schedule_t*>(&keys_[i]));
            if (mechanism == CKM_CLHSM_NEA2) IMB_AES_KEYEXP_128(manager_, value, &keys_[i], &unused);
        }
        sizes_.fill(static_cast<std::uint32_t>(traffic.size));
    }

    void run(std::size_t begin, std::size_t end) {
        const std::size_t step = mechanism_ == CKM_CLHSM_NEA1 ? 16 : most;
        for (; begin < end; begin += step) {
            const auto count = static_cast<std::uint32_t>(std::min(step, end - begin));
            mechanism_ == CKM_CLHSM_NEA2 ? burst(begin, count) : buffers(begin, count);
        }
    }

private:
    static constexpr std::size_t most = 64;

    struct alignas(64) Key {
        std::array<std::uint8_t, 176> bytes;
    };

    void burst(std::size_t first, std::uint32_t count) {
        for (std::size_t i = 0; i < count; i++) {
            IMB_JOB& job = jobs_[i];
            job.enc_keys = &keys_[traffic_.bearer_of[first + i]];
            job.iv = ivs_[first + i].data();
            job.src = traffic_.data.at(first + i).data();
            job.dst = traffic_.results.at(first + i).data();
            job.key_len_in_bytes = job.iv_len_in_bytes = 16;
            job.msg_len_to_cipher_in_bytes = traffic_.size;
        }
        IMB_SUBMIT_CIPHER_BURST_NOCHECK(manager_.get(), jobs_.data(), count, IMB_CIPHER_CNTR, IMB_DIR_ENCRYPT,
                                        IMB_KEY_128_BYTES);
    }

    void buffers(std::size_t first, std::uint32_t count) {
        std::array<const void*, most> keys{};
        std::array<const void*, most> ivs{};
        std::array<const void*, most> from{};
        std::array<void*, most> to{};
        for (std::size_t i = 0; i < count; i++) {
            keys[i] = &keys_[traffic_.bearer_of[first + i]];
            ivs[i] = ivs_[first + i].data();
            from[i] = traffic_.data.at(first + i).data();
            to[i] = traffic_.results.at(first + i).data();
        }
        if (mechanism_ == CKM_CLHSM_NEA3)
            return IMB_ZUC_EEA3_N_BUFFER(manager_, keys.data(), ivs.data(), from.data(), to.data(), sizes_.data(),
                                         count);
        IMB_SNOW3G_F8_N_BUFFER_MULTIKEY(manager_, reinterpret_cast<const snow3g_key_schedule_t* const*>(keys.data()),
                                        ivs.data(), from.data(), to.data(), sizes_.data(), count);
    }

    IpsecMb manager_;
    CK_MECHANISM_TYPE mechanism_;
    const Traffic& traffic_;
    std::vector<plain::Block> ivs_;
    std::vector<Key> keys_;
    std::array<std::uint32_t, most> sizes_{};
    std::array<IMB_JOB, most> jobs_{};
};

#endif

} // namespace

std::optional<Rival> rival_for(const PacketKind& kind, const Bearers& bearers, const Traffic& traffic) {
    if (kind.integrity != 0) return std::nullopt;
#ifdef CLHSM_HAS_IPSEC_MB
    const bool is_taken = kind.mechanism == CKM_CLHSM_NEA1 || kind.mechanism == CKM_CLHSM_NEA2 ||
                          (kind.mechanism == CKM_CLHSM_NEA3 && 8 * traffic.size <= ipsec_mb_zuc_bits);
    if (IpsecMb manager = open_ipsec_mb(); manager && is_taken) {
        const auto rival = std::make_shared<MultiBufferRival>(std::move(manager), kind.mechanism, bearers, traffic);
        return Rival{"intel-ipsec-mb " IMB_VERSION_STR,
                     [rival](std::size_t begin, std::size_t end) { rival->run(begin, end); }};
    }
#endif
    if (kind.mechanism == CKM_CLHSM_NEA2 || kind.mechanism == CKM_CLHSM_NEA5)
        return through_evp("OpenSSL", kind.mechanism == CKM_CLHSM_NEA2 ? EVP_aes_128_ctr() : EVP_aes_256_ctr(), nullptr,
                           kind, bearers, traffic);
#ifdef CLHSM_HAS_ENGINES
    if (kind.mechanism == CKM_CLHSM_KUZNYECHIK_CTR) {
        static ENGINE* const gost = ENGINE_by_id("gost");
        const EVP_CIPHER* cipher =
            gost != nullptr && ENGINE_init(gost) == 1 ? ENGINE_get_cipher(gost, NID_kuznyechik_ctr) : nullptr;
        if (cipher != nullptr) return through_evp("OpenSSL's GOST engine", cipher, gost, kind, bearers, traffic);
    }
#endif
    return std::nullopt;
}

} // namespace clhsm::bench
