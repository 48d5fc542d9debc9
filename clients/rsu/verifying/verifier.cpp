#include "clients/rsu/verifying/verifier.h"

#include "clients/rsu/format/times.h"
#include "clients/rsu/trust/newcomers.h"
#include "support/shares.h"

namespace clhsm::rsu {
namespace {

// What a round learns serves the next at full speed.
constexpr std::size_t most_in_a_round = std::size_t{1} << 20;

constexpr std::uint8_t no_shard = ReplayGuard::shard_count;

void refuse_for_want_of(Id missing, clhsm_rsu_verdict verdict, const char* detail, clhsm_rsu_result& result) {
    refuse(result, {verdict, detail, missing});
    result.is_wanted = 1;
}

void refuse_untrusted(const Newcomers::Candidate& candidate, clhsm_rsu_result& result) {
    if (candidate.missing) return refuse_for_want_of(*candidate.missing, CLHSM_RSU_UNTRUSTED, candidate.fault, result);
    refuse(result, {CLHSM_RSU_UNTRUSTED, candidate.fault});
}

// An offer is unchecked bytes within a header, and only an authority's certificate can prove itself.
std::vector<ByteView> authorities_in(ByteView offered) {
    std::vector<ByteView> found;
    const char* fault = nullptr;
    Edits unused;
    for (Reader reader(offered, fault); !reader.rest().empty() && found.size() < max_chain_length;) {
        const Certificate certificate = read_certificate(reader, unused);
        if (!reader.is_sound()) break;
        if (!certificate.is_implicit && !certificate.issue_permissions.empty()) found.push_back(certificate.whole);
    }
    return found;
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
          rules_{trust, owner.policy_},
          messages_(messages),
          results_(results),
          newcomers_([this](Id id) { return known(id) != nullptr ? *known(id) : nullptr; },
                     !owner.policy_.is_signature_only) {
        owner.sightings_.resize(std::max(owner.sightings_.size(), messages.size()));
    }

    void run() {
        // Newcomers are met as soon as all have been found, while the module still has the others' signatures.
        std::future<void> meeting;
        serve_known_signers([&] {
            const auto policy = threads_for(messages_.size()) > 1 ? std::launch::async : std::launch();
            if (!waiting_.empty()) meeting = std::async(policy | std::launch::deferred, [this] { meet_newcomers(); });
        });
        if (meeting.valid()) meeting.get();
        for (const auto& [waiting, candidates] : offers_) settle_offer(*waiting, candidates);
        for (const Waiting& waiting : waiting_) {
            if (waiting.awaits_signer && (waiting.candidate == nullptr || !waiting.candidate->is_learned))
                learn_from(waiting);
        }
        refuse_replays();
    }

private:
    // A message whose signer is not known, or that offers certificates.
    struct Waiting {
        std::size_t item;
        bool awaits_signer;
        bool is_answer;
        bool has_one_certificate;
        Id id;
        ByteView certificates;
        ByteView offered;
        Newcomers::Candidate* candidate = nullptr;
        bool is_proven = false; // its signature is right
    };

    // One that has lost its anchor must be learned anew, since a message may bring a chain that holds.
    const SignerPointer* known(Id id) const {
        const auto is_of_use = [&](const SignerPointer* found) {
            return found != nullptr && rules_.standing_of(**found).refusal.verdict != CLHSM_RSU_UNTRUSTED;
        };
        if (const SignerPointer* learned = owner_.cache_.find(id); is_of_use(learned)) return learned;
        const SignerPointer* loaded = rules_.trust.find(id);
        return is_of_use(loaded) ? loaded : nullptr;
    }

    Time arrival_of(std::size_t item) const {
        const std::int64_t time = messages_[item].time;
        return from_system_time(time != 0 ? time : now_);
    }

    // A refused message's signature is not worth checking, unless it would prove a new certificate.
    void claim(Reading& reading, std::size_t item, const Signer& signer, bool proves_certificate, Block& block,
               std::size_t place) {
        clhsm_rsu_result& result = results_[item];
        if (!reading.fits(signer, result)) return;
        const Time now = arrival_of(item);
        reading.judge(signer, rules_, now, result);
        if (result.verdict != CLHSM_RSU_UNCHECKED && !proves_certificate) return;
        const ShortBytes data_hash = reading.data_hash();
        block.claim(place, signer, data_hash, reading.message());
        if (const std::optional<Sighting> sighting = reading.sighting(owner_.policy_, data_hash, now)) {
            owner_.sightings_[item] = *sighting;
            shards_[item] = owner_.replays_.shard_of(sighting->signer);
        }
    }

    void settle(std::size_t item, const Block::Claimed& claimed, bool is_proven) {
        clhsm_rsu_result& result = results_[item];
        if (result.verdict == CLHSM_RSU_UNCHECKED) {
            bool needs_location = false;
            const Refusal refusal =
                is_proven ? rules_.admit(*claimed.signer, claimed.location, arrival_of(item), needs_location)
                          : Refusal{CLHSM_RSU_BAD_SIGNATURE, "its signature is wrong"};
            result.verdict = CLHSM_RSU_VALID;
            result.needs_location = needs_location ? 1 : 0;
            if (refusal) refuse(result, refusal);
        }
        if (result.verdict != CLHSM_RSU_VALID) shards_[item] = no_shard;
    }

    // Each step starts fetching what the next one needs, and takes a few messages while that comes.
    std::vector<Waiting> claim_for_known_signers(Block& block) {
        std::array<Reading, 16> readings;
        std::array<Reading::Kind, readings.size()> kinds{};
        std::vector<Waiting> waiting;
        for (std::size_t first = 0; first < block.claimed.size(); first += readings.size()) {
            const std::size_t count = std::min(readings.size(), block.claimed.size() - first);
            const std::size_t first_item = block.begin + first;
            for (std::size_t i = 0; i < count; i++) {
                kinds[i] = readings[i].read(messages_[first_item + i], results_[first_item + i]);
                owner_.cache_.prefetch(readings[i].signer_id());
            }
            for (const Reading& reading : std::span(readings).first(count)) {
                if (const SignerPointer* signer = owner_.cache_.find(reading.signer_id())) (*signer)->prefetch_start();
            }
            for (std::size_t i = 0; i < count; i++) {
                if (kinds[i] == Reading::Kind::refused) continue;
                const bool is_answer = kinds[i] == Reading::Kind::answer;
                const SignerPointer* signer = is_answer ? nullptr : known(readings[i].signer_id());
                const SignedMessage& message = readings[i].message();
                if (signer == nullptr || !message.offered.empty())
                    waiting.push_back({first_item + i, signer == nullptr && !is_answer, is_answer,
                                       message.signer && message.signer->whole.size() == message.certificates.size(),
                                       readings[i].signer_id(), message.certificates, message.offered});
                if (signer != nullptr) claim(readings[i], first_item + i, **signer, false, block, first + i);
            }
        }
        return waiting;
    }

    void settle_for_known_signers(const Block& block) {
        for (std::size_t place = 0; place < block.claimed.size(); place++) {
            if (const std::size_t ahead = place + 8;
                ahead < block.claimed.size() && block.claimed[ahead].signer != nullptr) {
                block.claimed[ahead].signer->prefetch_admission();
                __builtin_prefetch(&results_[block.begin + ahead], 1);
            }
            const Signer* signer = block.claimed[place].signer;
            if (signer == nullptr) continue;
            settle(block.begin + place, block.claimed[place], block.holds(place));
            if (block.holds(place) && signer->heard.seconds.load(std::memory_order_relaxed) != seconds_)
                signer->heard.seconds.store(seconds_, std::memory_order_relaxed);
        }
    }

    void serve_known_signers(const std::function<void()>& when_all_are_read) {
        std::mutex mutex;
        std::map<std::size_t, std::vector<Waiting>> by_block;
        std::size_t unread = messages_.size();
        const auto fill = [&](Block& block) {
            std::vector<Waiting> waiting = claim_for_known_signers(block);
            const std::lock_guard lock(mutex);
            by_block[block.begin] = std::move(waiting);
            if ((unread -= block.claimed.size()) != 0) return;
            for (const auto& entry : by_block)
                waiting_.insert(waiting_.end(), entry.second.begin(), entry.second.end());
            when_all_are_read();
        };
        owner_.known_blocks_.run(messages_.size(), owner_.link_, fill,
                                 [&](Block& block) { settle_for_known_signers(block); });
    }

    // An authority's certificate proves itself, whatever becomes of the message that brought it.
    void learn_authorities(Newcomers::Candidate* candidate) {
        for (; candidate != nullptr && !candidate->is_learned; candidate = candidate->issuer) {
            candidate->is_learned = candidate->fault == nullptr;
            if (candidate->is_learned) owner_.cache_.add(candidate->signer, seconds_, true);
        }
    }

    // Those that are known already are null.
    void settle_offer(const Waiting& waiting, std::span<Newcomers::Candidate* const> candidates) {
        for (Newcomers::Candidate* candidate : candidates) learn_authorities(candidate);
        if (!waiting.is_answer) return;
        clhsm_rsu_result& result = results_[waiting.item];
        if (std::ranges::any_of(candidates, [](const auto* one) { return one == nullptr || one->is_learned; }))
            return refuse(result, {CLHSM_RSU_CERTIFICATES});
        if (!candidates.empty()) return refuse_untrusted(*candidates.front(), result);
        refuse(result, {CLHSM_RSU_UNTRUSTED, "it brings no authority's certificate whose chain is checked"});
    }

    // For the first message that has each, if that has no chain.
    std::vector<std::pair<const Waiting*, std::optional<Newcomers::Prepared>>> prepare_certificates() const {
        std::vector<std::pair<const Waiting*, std::optional<Newcomers::Prepared>>> all;
        IdSet seen;
        for (const Waiting& waiting : waiting_) {
            if (waiting.awaits_signer && waiting.has_one_certificate && seen.insert(waiting.id).second)
                all.emplace_back(&waiting, std::nullopt);
        }
        on_threads(threads_for(all.size()), all.size(), [&](std::size_t /*share*/, std::size_t begin, std::size_t end) {
            for (auto& [waiting, prepared] : std::span(all).subspan(begin, end - begin)) {
                const WholeCertificate certificate(waiting->certificates);
                prepared.emplace(certificate, certificate.edits);
            }
        });
        return all;
    }

    void check_certificates() {
        auto prepared = prepare_certificates();
        auto next = prepared.begin();
        for (Waiting& waiting : waiting_) {
            if (!waiting.offered.empty()) {
                const ByteView offered = owner_.policy_.is_signature_only ? ByteView() : waiting.offered;
                offers_.emplace_back(&waiting, newcomers_.add_each(authorities_in(offered)));
            }
            if (!waiting.awaits_signer) continue;
            std::optional<Newcomers::Prepared> own;
            if (next != prepared.end() && next->first == &waiting) own = std::move((next++)->second);
            waiting.candidate = newcomers_.find(waiting.id);
            if (waiting.candidate == nullptr && !waiting.certificates.empty())
                waiting.candidate = own ? newcomers_.add(std::move(*own)) : newcomers_.add_chain(waiting.certificates);
        }
        newcomers_.check(owner_.link_);
    }

    void meet_newcomers() {
        check_certificates();
        const auto fill = [&](Block& block) {
            Reading reading;
            for (std::size_t place = 0; place < block.claimed.size(); place++) {
                const Waiting& one = waiting_[block.begin + place];
                const Waiting& ahead = waiting_[std::min(block.begin + place + 4, waiting_.size() - 1)];
                __builtin_prefetch(messages_[ahead.item].data);
                __builtin_prefetch(&results_[ahead.item], 1);
                if (one.candidate != nullptr && one.candidate->fault == nullptr &&
                    reading.read(messages_[one.item], results_[one.item]) == Reading::Kind::message)
                    claim(reading, one.item, *one.candidate->signer, reading.has_certificate(), block, place);
            }
        };
        owner_.new_blocks_.run(waiting_.size(), owner_.link_, fill, [&](Block& block) {
            for (std::size_t place = 0; place < block.claimed.size(); place++) {
                Waiting& one = waiting_[block.begin + place];
                one.is_proven = block.holds(place);
                if (block.claimed[place].signer != nullptr) settle(one.item, block.claimed[place], one.is_proven);
            }
        });
    }

    // A certificate is learned from the first message that carries it and is signed with its key. Anyone can make up
    // an implicit certificate, but not that signature.
    void learn_from(const Waiting& waiting) {
        clhsm_rsu_result& result = results_[waiting.item];
        Newcomers::Candidate* candidate = waiting.candidate;
        if (candidate != nullptr && !owner_.policy_.is_signature_only) learn_authorities(candidate->issuer);
        if (waiting.certificates.empty() || candidate == nullptr) {
            refuse_for_want_of(waiting.id, CLHSM_RSU_UNKNOWN_SIGNER, "no message has brought its certificate yet",
                               result);
            const SignerPointer* former = owner_.cache_.find(waiting.id);
            if (former != nullptr && known(waiting.id) == nullptr) refuse(result, rules_.standing_of(**former).refusal);
        } else if (candidate->fault != nullptr) {
            refuse_untrusted(*candidate, result);
        } else if (waiting.is_proven) {
            for (; candidate != nullptr && !candidate->is_learned; candidate = candidate->issuer) {
                owner_.cache_.add(candidate->signer, seconds_, result.verdict == CLHSM_RSU_VALID);
                candidate->is_learned = true;
            }
        }
        if (const Refusal refusal = rules_.trust.refusal_of(waiting.id)) refuse(result, refusal);
        if (result.verdict != CLHSM_RSU_VALID) shards_[waiting.item] = no_shard;
    }

    void refuse_replays(std::span<const Sighting* const> sightings) {
        std::vector<ReplayGuard::Finding> findings(sightings.size());
        owner_.replays_.admit(sightings, findings);
        for (std::size_t place = 0; place < sightings.size(); place++) {
            if (findings[place] == ReplayGuard::Finding::fresh) continue;
            clhsm_rsu_result& result = results_[static_cast<std::size_t>(sightings[place] - owner_.sightings_.data())];
            refuse(result,
                   {CLHSM_RSU_REPLAYED,
                    findings[place] == ReplayGuard::Finding::repeat
                        ? "the same signed data has been valid before"
                        : "it may be a repeat, since its signer's messages of that time are no longer remembered"});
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
    Rules rules_;
    std::span<const clhsm_rsu_message> messages_;
    std::span<clhsm_rsu_result> results_;
    std::int64_t now_ = system_time_now();
    std::uint32_t seconds_ =
        static_cast<std::uint32_t>(std::chrono::steady_clock::now().time_since_epoch() / std::chrono::seconds(1));
    // For each message, the replay guard's shard. One that need not be shown to the guard has none.
    std::vector<std::uint8_t> shards_ = std::vector(messages_.size(), no_shard);
    std::vector<Waiting> waiting_;
    std::vector<std::pair<const Waiting*, std::vector<Newcomers::Candidate*>>> offers_;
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
            trust_.use([&](const Trust& trust) {
                Round(*this, trust, messages.subspan(done, count), results.subspan(done, count)).run();
            });
        } catch (...) {
            clhsm_rsu_result unchecked{};
            unchecked.detail = "the module or the memory failed";
            std::ranges::fill(results.subspan(done), unchecked);
            throw;
        }
    }
}

clhsm_rsu_verdict Verifier::check_location(Id signer, Position location) {
    const std::lock_guard lock(mutex_);
    Refusal refusal{CLHSM_RSU_UNKNOWN_SIGNER};
    trust_.use([&](const Trust& trust) {
        const SignerPointer* found = cache_.find(signer) != nullptr ? cache_.find(signer) : trust.find(signer);
        if (found == nullptr) return;
        const Rules rules{trust, policy_};
        bool unused = false;
        refusal = rules.standing_of(**found).refusal;
        if (!refusal) refusal = rules.admit(**found, location, 0, unused);
    });
    return refusal ? refusal.verdict : CLHSM_RSU_VALID;
}

} // namespace clhsm::rsu
