// What Prometheus is told. docs/reference/clhsmd.md lists it.
#pragma once

#include "administration/types.h"
#include "clhsm.pb.h"
#include "host/core/async_batch.h"
#include "host/threads/clock.h"
#include "network/server/condition.h"

#include <span>

namespace clhsm::server {

enum class Refusal { certificate, malformed, slot, streams, sessions, queue, memory, login, wrong_pin };
const char* name_of(Refusal refusal);

struct PartitionFacts {
    CK_SLOT_ID slot = 0;
    std::string label;
    std::uint64_t audit_entries = 0;
    bool has_broken_log = false;
    std::map<std::string, bool> locks; // whether each role is locked out
    std::vector<emulator::KeyUses> uses;
};

struct Gauges {
    struct Member {
        std::string name;
        std::string address;
        bool is_reachable = false;
        bool has_diverged = false;
    };

    std::size_t applications = 0;
    std::size_t streams = 0;
    std::size_t sessions = 0;
    std::size_t calls = 0;
    std::size_t items = 0;
    State state = State::starting;
    bool is_in_step = false;
    bool is_primary = false;
    bool holds_authority = false;
    std::uint64_t promotion = 0;
    std::size_t lease_seconds = 0;
    std::size_t lag_seconds = 0;
    bool is_store_writable = true;
    std::vector<admin::ClientInfo> certificates{};
    std::shared_ptr<const std::vector<PartitionFacts>> partitions{};
    std::vector<Member> members{};
    host::EngineStatus engine{};
};

// Any number of threads may call it at once.
class Metrics {
public:
    Metrics();
    Metrics(const Metrics&) = delete;
    Metrics& operator=(const Metrics&) = delete;
    ~Metrics();

    // Starts the HTTP server. Throws if the address cannot be had.
    void expose(const std::string& address);

    void count(std::span<const v1::Request> requests, std::span<const v1::Reply> replies, host::Seconds time);
    void count(Refusal refusal);
    void count_loss();
    double items() const;
    // A scrape shows the latest of these.
    void set(Gauges gauges);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

} // namespace clhsm::server
