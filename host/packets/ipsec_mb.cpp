#include "support/ipsec_mb.h"

#include "host/packets/work.h"

#include <stdexcept>

namespace clhsm::host {

#ifndef CLHSM_HAS_IPSEC_MB

std::unique_ptr<PacketImplementation> make_ipsec_mb() { return nullptr; }

#else

namespace {

// Version 3 has 3GPP's 256-bit set, for whole bytes.
#define CLHSM_HAS_256_BIT_SET (IMB_VERSION_NUM >= IMB_VERSION(3, 0, 0))

constexpr std::size_t cmac_prefix = 8;

// Each algorithm goes through whichever of the library's interfaces is the fastest for it.
class MultiBuffer final : public PacketImplementation {
public:
    explicit MultiBuffer(IpsecMb manager) : owner_(std::move(manager)), manager_(owner_.get()) {}

    std::string name() const override { return "intel-ipsec-mb " IMB_VERSION_STR; }

    bool takes(Algorithm algorithm, std::uint32_t bits) const override {
        switch (algorithm) {
        case Algorithm::nea1:
        case Algorithm::nea2:
        case Algorithm::nea5:
        case Algorithm::nia1: return bits != 0;
        case Algorithm::nia2: return bits != 0 && bits + 8 * cmac_prefix < UINT16_MAX;
        case Algorithm::nea3:
        case Algorithm::nia3: return bits != 0 && bits <= ipsec_mb_zuc_bits;
#if CLHSM_HAS_256_BIT_SET
        case Algorithm::nea4: return bits != 0;
        case Algorithm::nea6: return bits != 0 && bits <= ipsec_mb_zuc_bits;
#endif
        default: return false;
        }
    }

    void run(Algorithm algorithm, std::span<const Work> works) override {
        if (algorithm == Algorithm::nea2 || algorithm == Algorithm::nea5)
            return aes_ctr(facts_of(algorithm).key_size, works);
        if (algorithm == Algorithm::nia2) return cmac(works);
#if CLHSM_HAS_256_BIT_SET
        if (algorithm == Algorithm::nea4) return stream_jobs(IMB_CIPHER_SNOW5G_NEA4, works);
        if (algorithm == Algorithm::nea6) return stream_jobs(IMB_CIPHER_ZUC_NEA6, works);
#endif
        const bool is_snow = algorithm == Algorithm::nea1 || algorithm == Algorithm::nia1;
        auto* schedules = reinterpret_cast<snow3g_key_schedule_t*>(
            scratch_.take(is_snow ? works.size() * sizeof(snow3g_key_schedule_t) : 0));
        for (std::size_t i = 0; i < works.size(); i++) {
            keys_[i] = works[i].key->schedule.data();
            if (is_snow) {
                IMB_SNOW3G_INIT_KEY_SCHED(manager_, keys_[i], schedules + i);
                keys_[i] = schedules + i;
            }
            ivs_[i] = works[i].iv.data();
            inputs_[i] = works[i].from;
            outputs_[i] = works[i].to;
            lengths_[i] = is_mac(algorithm) ? works[i].bits : works[i].size();
        }
        // The calls that take a list of buffers go on one by one where the shortest ends. Jobs fill its lane again.
        const auto is_like_first = [&](const Work& work) { return work.bits == works.front().bits; };
        if (algorithm == Algorithm::nia1 || works.size() < 4 || std::all_of(works.begin(), works.end(), is_like_first))
            return run_buffers(algorithm, static_cast<std::uint32_t>(works.size()));
        run_jobs(works, [&](IMB_JOB& job, const Work& work) {
            if (algorithm == Algorithm::nia3) {
                describe_mac(job, IMB_AUTH_ZUC_EIA3_BITLEN, work.from, work.bits, work.to);
                job.u.ZUC_EIA3._key = work.key->schedule.data();
                job.u.ZUC_EIA3._iv = work.iv.data();
                return;
            }
            describe_cipher(job, work, 16);
            job.cipher_mode = is_snow ? IMB_CIPHER_SNOW3G_UEA2_BITLEN : IMB_CIPHER_ZUC_EEA3;
            job.enc_keys = keys_[static_cast<std::size_t>(&work - works.data())];
            if (is_snow) job.msg_len_to_cipher_in_bits = std::uint64_t{8} * work.size();
        });
    }

    void wipe_traces() override { scratch_.wipe_used(); }

private:
    void run_buffers(Algorithm algorithm, std::uint32_t count) {
        constexpr std::uint32_t snow3g_most = 16;
        if (algorithm == Algorithm::nea3) {
            IMB_ZUC_EEA3_N_BUFFER(manager_, keys_.data(), ivs_.data(), inputs_.data(), outputs_.data(), lengths_.data(),
                                  count);
        } else if (algorithm == Algorithm::nia3) {
            IMB_ZUC_EIA3_N_BUFFER(manager_, keys_.data(), ivs_.data(), inputs_.data(), lengths_.data(),
                                  reinterpret_cast<std::uint32_t**>(outputs_.data()), count);
        }
        const auto* schedules = reinterpret_cast<const snow3g_key_schedule_t* const*>(keys_.data());
        for (std::uint32_t i = 0; algorithm == Algorithm::nea1 && i < count; i += snow3g_most) {
            IMB_SNOW3G_F8_N_BUFFER_MULTIKEY(manager_, schedules + i, &ivs_[i], &inputs_[i], &outputs_[i], &lengths_[i],
                                            std::min(snow3g_most, count - i));
        }
        for (std::uint32_t i = 0; algorithm == Algorithm::nia1 && i < count; i++)
            IMB_SNOW3G_F9_1_BUFFER(manager_, schedules[i], ivs_[i], inputs_[i], lengths_[i], outputs_[i]);
    }

    static void describe_cipher(IMB_JOB& job, const Work& work, std::size_t key_size) {
        job.enc_keys = work.key->schedule.data(); // AES's instructions take the round keys as FIPS 197 gives them
        job.key_len_in_bytes = key_size;
        job.src = work.from;
        job.dst = work.to;
        job.cipher_start_src_offset_in_bytes = 0;
        job.msg_len_to_cipher_in_bytes = work.size();
        job.iv = work.iv.data();
        job.iv_len_in_bytes = work.iv.size();
    }

    static void describe_mac(IMB_JOB& job, IMB_HASH_ALG mac, const std::uint8_t* message, std::size_t bits,
                             std::uint8_t* to) {
        job.hash_alg = mac;
        job.src = message;
        job.hash_start_src_offset_in_bytes = 0;
        job.msg_len_to_hash_in_bits = bits;
        job.auth_tag_output = to;
        job.auth_tag_output_len_in_bytes = 4;
    }

    void aes_ctr(std::size_t key_size, std::span<const Work> works) {
        for (std::size_t i = 0; i < works.size(); i++) describe_cipher(jobs_[i], works[i], key_size);
        const auto count = static_cast<std::uint32_t>(works.size());
        require_done(IMB_SUBMIT_CIPHER_BURST_NOCHECK(manager_, jobs_.data(), count, IMB_CIPHER_CNTR, IMB_DIR_ENCRYPT,
                                                     static_cast<IMB_KEY_SIZE_BYTES>(key_size)) == count);
    }

    template <class Describe>
    void run_jobs(std::span<const Work> works, const Describe& describe) {
        std::size_t done = 0;
        for (const Work& work : works) {
            IMB_JOB* job = IMB_GET_NEXT_JOB(manager_);
            job->cipher_mode = IMB_CIPHER_NULL;
            job->hash_alg = IMB_AUTH_NULL;
            job->cipher_direction = IMB_DIR_ENCRYPT;
            job->chain_order = IMB_ORDER_CIPHER_HASH;
            describe(*job, work);
            for (job = IMB_SUBMIT_JOB(manager_); job != nullptr; job = IMB_GET_COMPLETED_JOB(manager_))
                done += job->status == IMB_STATUS_COMPLETED ? 1 : 0;
        }
        while (const IMB_JOB* job = IMB_FLUSH_JOB(manager_)) done += job->status == IMB_STATUS_COMPLETED ? 1 : 0;
        require_done(done == works.size());
    }

    void stream_jobs(IMB_CIPHER_MODE mode, std::span<const Work> works) {
        run_jobs(works, [&](IMB_JOB& job, const Work& work) {
            job.cipher_mode = mode;
            describe_cipher(job, work, 32);
        });
    }

    // The library wants the IV and the message in one piece.
    void cmac(std::span<const Work> works) {
        std::size_t size = 0;
        for (const Work& work : works) size += cmac_prefix + work.size();
        std::uint8_t* next = scratch_.take(size);
        run_jobs(works, [&](IMB_JOB& job, const Work& work) {
            describe_mac(job, IMB_AUTH_AES_CMAC_BITLEN, next, 8 * cmac_prefix + work.bits, work.to);
            next = std::copy_n(work.from, work.size(), std::copy_n(work.iv.begin(), cmac_prefix, next));
            job.u.CMAC = {work.key->schedule.data(), work.key->cmac_subkeys.data(), &work.key->cmac_subkeys[16]};
        });
    }

    static void require_done(bool is_done) {
        if (!is_done) throw std::runtime_error("intel-ipsec-mb refused a packet");
    }

    IpsecMb owner_;
    IMB_MGR* manager_;
    std::array<IMB_JOB, max_works> jobs_{};
    std::array<const void*, max_works> keys_{};
    std::array<const void*, max_works> ivs_{};
    std::array<const void*, max_works> inputs_{};
    std::array<void*, max_works> outputs_{};
    std::array<std::uint32_t, max_works> lengths_{};
    Scratch scratch_;
};

} // namespace

std::unique_ptr<PacketImplementation> make_ipsec_mb() {
    IpsecMb manager = open_ipsec_mb();
    return manager ? std::make_unique<MultiBuffer>(std::move(manager)) : nullptr;
}

#endif

} // namespace clhsm::host
