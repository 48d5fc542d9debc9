#include "clients/rsu/verifier.h"

#include "clients/rsu/times.h"
#include "support/shares.h"

namespace clhsm::rsu {
namespace {

std::size_t threads_for(std::size_t messages) {
    return std::clamp<std::size_t>(messages / 1024, 1, messages < 2048 ? 1 : usable_cores());
}

void clear_payload(clhsm_rsu_result& result) {
    result.payload = nullptr;
    result.payload_size = 0;
}

} // namespace

// Messages of known signers are independent, and go in parallel. Only those that wait for a new certificate depend on
// their order, and only finding that certificate and learning it are done in turn.
class Verifier::Round {
public:
    Round(Verifier& owner, std::span<const clhsm_rsu_message> messages, std::span<clhsm_rsu_result> results)
        : owner_(owner),
          messages_(messages),
          results_(results),
          newcomers_([this](Id id) { return shared_known(id); }, !owner.policy_.is_signature_only,
                     owner.trust_.id_hash()) {}

    void run() {
        owner_.claims_.resize(messages_.size());
        owner_.signers_.assign(messages_.size(), nullptr);
        read_all();
        if (!waiting_.empty()) meet_newcomers();
        owner_.claims_.check(owner_.link_);
        on_threads(threads_for(messages_.size() / 16), messages_.size(),
                   [&](std::size_t /*share*/, std::size_t begin, std::size_t end) {
                       for (std::size_t item = begin; item < end; item++) settle(item);
                   });
        for (const Waiting& waiting : waiting_) learn_from(waiting);
    }

private:
    struct Waiting {
        std::size_t item;
        Id id;
        ByteView certificates;
        Newcomers::Candidate* candidate = nullptr;
    };

    const Signer* known(Id id) const {
        if (const auto* learned = owner_.cache_.find(id)) return learned->get();
        const auto* trusted = owner_.trust_.find(id);
        return trusted != nullptr ? trusted->get() : nullptr;
    }

    std::shared_ptr<const Signer> shared_known(Id id) const {
        if (const auto* trusted = owner_.trust_.find(id)) return *trusted;
        const auto* learned = owner_.cache_.find(id);
        return learned != nullptr ? *learned : nullptr;
    }

    // A refused message's signature is not worth checking, unless it would prove a new certificate.
    void take_up(Reading& reading, std::size_t item, const Signer& signer, bool proves_certificate) {
        clhsm_rsu_result& result = results_[item];
        if (!reading.fits(signer, result)) return;
        const std::int64_t time = messages_[item].time;
        reading.judge(signer, owner_.trust_, owner_.policy_, from_system_time(time != 0 ? time : now_), result);
        if (result.verdict != CLHSM_RSU_UNCHECKED && !proves_certificate) return;
        reading.claim(signer, owner_.claims_, item);
        owner_.signers_[item] = &signer;
    }

    void read_all() {
        std::vector<std::vector<Waiting>> shares(threads_for(messages_.size()));
        on_threads(shares.size(), messages_.size(), [&](std::size_t share, std::size_t begin, std::size_t end) {
            Reading reading;
            std::vector<Waiting> waiting;
            for (std::size_t item = begin; item < end; item++) {
                if (!reading.read(messages_[item], results_[item])) continue;
                if (const Signer* signer = known(reading.signer_id())) {
                    take_up(reading, item, *signer, false);
                } else {
                    waiting.push_back({item, reading.signer_id(), reading.message().certificates});
                }
            }
            shares[share] = std::move(waiting);
        });
        for (const std::vector<Waiting>& share : shares) waiting_.insert(waiting_.end(), share.begin(), share.end());
    }

    void meet_newcomers() {
        for (Waiting& waiting : waiting_) {
            waiting.candidate = newcomers_.find(waiting.id);
            if (waiting.candidate == nullptr && !waiting.certificates.empty())
                waiting.candidate = newcomers_.add_chain(waiting.certificates);
        }
        newcomers_.check(owner_.link_);
        on_threads(threads_for(waiting_.size()), waiting_.size(),
                   [&](std::size_t /*share*/, std::size_t begin, std::size_t end) {
                       Reading reading;
                       for (const Waiting& waiting : std::span(waiting_).subspan(begin, end - begin)) {
                           if (waiting.candidate == nullptr || waiting.candidate->fault != nullptr) continue;
                           if (reading.read(messages_[waiting.item], results_[waiting.item]))
                               take_up(reading, waiting.item, *waiting.candidate->signer, reading.has_certificate());
                       }
                   });
    }

    void settle(std::size_t item) {
        clhsm_rsu_result& result = results_[item];
        const Signer* signer = owner_.signers_[item];
        if (signer == nullptr || result.verdict != CLHSM_RSU_UNCHECKED) return;
        if (owner_.claims_.holds(item)) {
            result.verdict = CLHSM_RSU_VALID;
            if (signer->heard.load(std::memory_order_relaxed) != seconds_)
                signer->heard.store(seconds_, std::memory_order_relaxed);
        } else {
            refuse(result, CLHSM_RSU_BAD_SIGNATURE, "its signature is wrong");
            clear_payload(result);
        }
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
        } else if (owner_.claims_.holds(waiting.item)) {
            for (; candidate != nullptr && !candidate->is_learned; candidate = candidate->issuer) {
                owner_.cache_.add(candidate->signer, seconds_, result.verdict == CLHSM_RSU_VALID);
                candidate->is_learned = true;
            }
        }
        if (owner_.trust_.is_revoked(waiting.id)) refuse(result, CLHSM_RSU_REVOKED, "its certificate is listed");
    }

    Verifier& owner_;
    std::span<const clhsm_rsu_message> messages_;
    std::span<clhsm_rsu_result> results_;
    std::int64_t now_ = system_time_now();
    std::uint32_t seconds_ =
        static_cast<std::uint32_t>(std::chrono::steady_clock::now().time_since_epoch() / std::chrono::seconds(1));
    std::vector<Waiting> waiting_;
    Newcomers newcomers_;
};

Verifier::Verifier(client::TokenUri uri, std::optional<Secret> pin, Policy policy, std::size_t max_signers)
    : link_(std::move(uri), std::move(pin), client::Link::Login::if_needed), policy_(policy), cache_(max_signers) {}

void Verifier::verify(std::span<const clhsm_rsu_message> messages, std::span<clhsm_rsu_result> results) {
    const std::lock_guard lock(mutex_);
    for (std::size_t done = 0; done < messages.size(); done += most_in_a_round) {
        const std::size_t count = std::min(most_in_a_round, messages.size() - done);
        try {
            Round(*this, messages.subspan(done, count), results.subspan(done, count)).run();
        } catch (...) {
            clhsm_rsu_result unchecked{};
            unchecked.detail = "the module or the memory failed";
            std::ranges::fill(results.subspan(done), unchecked);
            throw;
        }
    }
}

} // namespace clhsm::rsu
