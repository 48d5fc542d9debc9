#include "clients/rsu/verifier.h"

#include "clients/rsu/times.h"
#include "support/shares.h"

namespace clhsm::rsu {
namespace {

// What a round learns serves the next at full speed.
constexpr std::size_t most_in_a_round = std::size_t{1} << 20;
// Fewer are not worth a thread.
constexpr std::size_t least_in_a_block = 1024;

constexpr std::uint8_t no_shard = ReplayGuard::shard_count;

std::size_t threads_for(std::size_t count) {
    return count < 2 * least_in_a_block ? 1 : std::min(count / least_in_a_block, usable_cores());
}

void clear_payload(clhsm_rsu_result& result) {
    result.payload = nullptr;
    result.payload_size = 0;
}

} // namespace

// Messages of known signers are independent, and go in parallel. Only those that wait for a new certificate depend on
// their order, and only finding that certificate and learning it are done in turn. Replays are found last, among the
// messages that are valid in all else.
class Verifier::Round {
public:
    Round(Verifier& owner, const Trust& trust, std::span<const clhsm_rsu_message> messages,
          std::span<clhsm_rsu_result> results)
        : owner_(owner),
          trust_(trust),
          messages_(messages),
          results_(results),
          newcomers_([this](Id id) { return shared_known(id); }, !owner.policy_.is_signature_only, trust.id_hash()) {
        owner.sightings_.resize(std::max(owner.sightings_.size(), messages.size()));
    }

    void run() {
        serve_known_signers();
        if (!waiting_.empty()) meet_newcomers();
        for (const Waiting& waiting : waiting_) {
            learn_from(waiting);
            if (results_[waiting.item].verdict != CLHSM_RSU_VALID) shards_[waiting.item] = no_shard;
        }
        refuse_replays();
    }

private:
    struct Waiting {
        std::size_t item;
        Id id;
        ByteView certificates;
        Newcomers::Candidate* candidate = nullptr;
        bool is_proven = false; // its signature is right
    };
    using Work = std::function<void(Claims& claims, std::size_t begin, std::size_t end)>;

    const Signer* known(Id id) const {
        if (const auto* learned = owner_.cache_.find(id)) return learned->get();
        const auto* trusted = trust_.find(id);
        return trusted != nullptr ? trusted->get() : nullptr;
    }

    std::shared_ptr<const Signer> shared_known(Id id) const {
        if (const auto* trusted = trust_.find(id)) return *trusted;
        const auto* learned = owner_.cache_.find(id);
        return learned != nullptr ? *learned : nullptr;
    }

    void in_blocks(std::size_t count, const Work& work) {
        const std::size_t threads = threads_for(count);
        const std::size_t block = std::min(most_in_a_block, (count + threads - 1) / threads);
        owner_.claims_.resize(std::max(owner_.claims_.size(), threads));
        std::atomic<std::size_t> next{0};
        on_threads(threads, threads, [&](std::size_t share, std::size_t /*begin*/, std::size_t /*end*/) {
            for (std::size_t begin = 0; (begin = next.fetch_add(block)) < count;) {
                const std::size_t end = std::min(count, begin + block);
                owner_.claims_[share].resize(end - begin);
                work(owner_.claims_[share], begin, end);
            }
        });
    }

    Time arrival_of(std::size_t item) const {
        const std::int64_t time = messages_[item].time;
        return from_system_time(time != 0 ? time : now_);
    }

    // Whether its signature is worth checking. A refused message's is not, unless it would prove a new certificate.
    bool passes(const Reading& reading, std::size_t item, const Signer& signer, bool proves_certificate) {
        clhsm_rsu_result& result = results_[item];
        if (!reading.fits(signer, result)) return false;
        reading.judge(signer, trust_, owner_.policy_, arrival_of(item), result);
        return result.verdict == CLHSM_RSU_UNCHECKED || proves_certificate;
    }

    void claim(const Reading& reading, std::size_t item, const Signer& signer, Claims& claims, std::size_t place) {
        const ShortBytes digest = reading.digest_for(signer);
        claims.set(place, signer.key, digest, reading.message().signature);
        if (const std::optional<Sighting> sighting = reading.sighting(owner_.policy_, digest, arrival_of(item))) {
            owner_.sightings_[item] = *sighting;
            shards_[item] = owner_.replays_.shard_of(sighting->signer);
        }
    }

    void settle(std::size_t item, bool is_proven) {
        clhsm_rsu_result& result = results_[item];
        if (!is_proven) shards_[item] = no_shard;
        if (result.verdict != CLHSM_RSU_UNCHECKED) return;
        refuse(result, is_proven ? CLHSM_RSU_VALID : CLHSM_RSU_BAD_SIGNATURE,
               is_proven ? "" : "its signature is wrong");
        if (!is_proven) clear_payload(result);
    }

    void serve_known_signers() {
        std::mutex mutex;
        std::map<std::size_t, std::vector<Waiting>> by_block;
        in_blocks(messages_.size(), [&](Claims& claims, std::size_t begin, std::size_t end) {
            Reading reading;
            std::vector<Waiting> waiting;
            std::vector<const Signer*> signers(end - begin);
            for (std::size_t item = begin; item < end; item++) {
                if (!reading.read(messages_[item], results_[item])) continue;
                const Signer* signer = known(reading.signer_id());
                if (signer == nullptr) waiting.push_back({item, reading.signer_id(), reading.message().certificates});
                if (signer == nullptr || !passes(reading, item, *signer, false)) continue;
                claim(reading, item, *signer, claims, item - begin);
                signers[item - begin] = signer;
            }
            claims.check(owner_.link_);
            for (std::size_t place = 0; place < signers.size(); place++) {
                if (signers[place] == nullptr) continue;
                settle(begin + place, claims.holds(place));
                std::atomic<std::uint32_t>& heard = signers[place]->heard.seconds;
                if (claims.holds(place) && heard.load(std::memory_order_relaxed) != seconds_)
                    heard.store(seconds_, std::memory_order_relaxed);
            }
            const std::lock_guard lock(mutex);
            by_block[begin] = std::move(waiting);
        });
        for (const auto& entry : by_block) waiting_.insert(waiting_.end(), entry.second.begin(), entry.second.end());
    }

    void meet_newcomers() {
        for (Waiting& waiting : waiting_) {
            waiting.candidate = newcomers_.find(waiting.id);
            if (waiting.candidate == nullptr && !waiting.certificates.empty())
                waiting.candidate = newcomers_.add_chain(waiting.certificates);
        }
        newcomers_.check(owner_.link_);
        in_blocks(waiting_.size(), [&](Claims& claims, std::size_t begin, std::size_t end) {
            const std::span<Waiting> block = std::span(waiting_).subspan(begin, end - begin);
            const auto has_key = [](const Waiting& one) {
                return one.candidate != nullptr && one.candidate->fault == nullptr;
            };
            Reading reading;
            for (std::size_t place = 0; place < block.size(); place++) {
                const Waiting& one = block[place];
                if (has_key(one) && reading.read(messages_[one.item], results_[one.item]) &&
                    passes(reading, one.item, *one.candidate->signer, reading.has_certificate()))
                    claim(reading, one.item, *one.candidate->signer, claims, place);
            }
            claims.check(owner_.link_);
            for (std::size_t place = 0; place < block.size(); place++) {
                block[place].is_proven = claims.holds(place);
                if (has_key(block[place])) settle(block[place].item, claims.holds(place));
            }
        });
    }

    // A certificate is learned from the first message that carries it and is signed with its key. Anyone can make up
    // an implicit certificate, but not that signature.
    void learn_from(const Waiting& waiting) {
        clhsm_rsu_result& result = results_[waiting.item];
        Newcomers::Candidate* candidate = waiting.candidate;
        const bool is_learned = candidate != nullptr && candidate->is_learned;
        if (is_learned) return;
        if (waiting.certificates.empty() || candidate == nullptr) {
            refuse(result, CLHSM_RSU_UNKNOWN_SIGNER, "no message has brought its certificate yet");
            clear_payload(result);
        } else if (candidate->fault != nullptr) {
            refuse(result, CLHSM_RSU_UNTRUSTED, candidate->fault);
        } else if (waiting.is_proven) {
            for (; candidate != nullptr && !candidate->is_learned; candidate = candidate->issuer) {
                owner_.cache_.add(candidate->signer, seconds_, result.verdict == CLHSM_RSU_VALID);
                candidate->is_learned = true;
            }
        }
        if (trust_.is_revoked(waiting.id)) refuse(result, CLHSM_RSU_REVOKED, "its certificate is listed");
    }

    void refuse_replays(std::span<const Sighting* const> sightings) {
        std::vector<ReplayGuard::Finding> findings(sightings.size());
        owner_.replays_.admit(sightings, findings);
        for (std::size_t place = 0; place < sightings.size(); place++) {
            if (findings[place] == ReplayGuard::Finding::fresh) continue;
            clhsm_rsu_result& result = results_[static_cast<std::size_t>(sightings[place] - owner_.sightings_.data())];
            refuse(result, CLHSM_RSU_REPLAYED,
                   findings[place] == ReplayGuard::Finding::repeat
                       ? "the same signed data has been valid before"
                       : "it may be a repeat, since its signer's messages of that time are no longer remembered");
            clear_payload(result);
        }
    }

    // One thread sees all of a signer's messages, in their order.
    void refuse_replays() {
        const auto check = [&](std::size_t /*share*/, std::size_t first_shard, std::size_t end_shard) {
            std::array<const Sighting*, 2048> own; // NOLINT(cppcoreguidelines-pro-type-member-init): filled as it goes
            for (std::size_t item = 0; item < shards_.size();) {
                std::size_t count = 0;
                for (; item < shards_.size() && count < own.size(); item++) {
                    own[count] = &owner_.sightings_[item]; // with no branch, which could not be predicted
                    count += shards_[item] - first_shard < end_shard - first_shard ? 1 : 0;
                }
                refuse_replays(std::span(own).first(count));
            }
        };
        on_threads(threads_for(shards_.size()), ReplayGuard::shard_count, check);
    }

    Verifier& owner_;
    const Trust& trust_;
    std::span<const clhsm_rsu_message> messages_;
    std::span<clhsm_rsu_result> results_;
    std::int64_t now_ = system_time_now();
    std::uint32_t seconds_ =
        static_cast<std::uint32_t>(std::chrono::steady_clock::now().time_since_epoch() / std::chrono::seconds(1));
    // For each message, the replay guard's shard. One that need not be shown to the guard has none.
    std::vector<std::uint8_t> shards_ = std::vector(messages_.size(), no_shard);
    std::vector<Waiting> waiting_;
    Newcomers newcomers_;
};

Verifier::Verifier(client::TokenUri uri, std::optional<Secret> pin, Policy policy, std::size_t max_signers)
    : link_(std::move(uri), std::move(pin), client::Link::Login::if_needed),
      policy_(std::move(policy)),
      cache_(max_signers),
      replays_(max_signers) {}

void Verifier::verify(std::span<const clhsm_rsu_message> messages, std::span<clhsm_rsu_result> results) {
    const std::lock_guard lock(mutex_);
    for (std::size_t done = 0; done < messages.size(); done += most_in_a_round) {
        const std::size_t count = std::min(most_in_a_round, messages.size() - done);
        try {
            const std::shared_ptr<const Trust> trust = trust_.get();
            if (chains_version_ != trust->chains_version())
                cache_.replace_each(
                    [&](const std::shared_ptr<const Signer>& signer) { return trust->relinked(signer); });
            chains_version_ = trust->chains_version();
            Round(*this, *trust, messages.subspan(done, count), results.subspan(done, count)).run();
        } catch (...) {
            clhsm_rsu_result unchecked{};
            unchecked.detail = "the module or the memory failed";
            std::ranges::fill(results.subspan(done), unchecked);
            throw;
        }
    }
}

} // namespace clhsm::rsu
