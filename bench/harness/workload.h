#pragma once

#include "clients/token/session.h"
#include "support/shares.h"

#include <functional>

namespace clhsm::bench {

struct WorkloadOptions {
    std::size_t count = 0;
    bool single = false;        // plain PKCS#11 calls, one item each
    bool pinned = false;        // columns in the module's buffers
    bool uncompressed = false;  // the signers' keys
    bool stored = false;        // the key is a token object
    bool weighs_counts = false; // it then has a twin whose uses are counted
    bool weighs_limit = false;  // and that by a usage limit
};

// Whether one item came out as it should.
using ItemCheck = std::function<bool(std::size_t item)>;

// Another library that can do some of the same work.
struct Peer {
    std::string name;
    std::function<ItemCheck()> for_thread;
};

// Distinct items whose results are known. One in 1,024 is damaged, so that saying yes to all would not pass.
class Workload {
public:
    virtual ~Workload() = default;

    // The key of its batches, in another session. Nothing if they have none.
    virtual CK_OBJECT_HANDLE make_key(const client::TokenSession& /*session*/) const { return CK_INVALID_HANDLE; }
    // Complete but for its columns and count until `generate` has run.
    virtual CLHSM_BATCH batch() = 0;
    // By how much its usual count is less than others', since its items are larger.
    virtual std::size_t smaller_by() const { return 1; }
    virtual void generate(std::size_t count) = 0;
    // With `weighs_counts`, chooses the key for what follows.
    virtual void use_counted_key(bool /*is_counted*/) {}
    // Overwrites all results with what no module would write.
    virtual void poison() = 0;
    // After the batch has run. Several threads call it at once.
    virtual bool is_right(std::size_t item) const = 0;

    // These do an item and check it. Each is for one thread. The second is empty where there is none.
    virtual ItemCheck through_single_calls(CK_SESSION_HANDLE handle) = 0;
    virtual ItemCheck through_openssl() const { return {}; }
    // Those that are installed, made ready for the first `count` items.
    virtual std::vector<Peer> peers(std::size_t /*count*/) const { return {}; }
    // True if single calls leave their results for `is_right`, because checking costs as much as making them.
    virtual bool checks_calls_later() const { return false; }
};

using WorkloadMaker = std::unique_ptr<Workload>(const client::TokenSession& session, const WorkloadOptions& options);
WorkloadMaker make_suci_a, make_suci_b, make_ecdsa_verify, make_ecdsa_sign, make_milenage, make_5g_aka;

struct WorkloadKind {
    std::string name;
    std::function<WorkloadMaker> make{};
    bool has_batches = false;
};

const std::vector<WorkloadKind>& all_workloads();
// The standard's mechanisms, in single calls that any module can take.
std::vector<WorkloadKind> general_workloads();
std::vector<WorkloadKind> lattice_workloads();
std::vector<WorkloadKind> verifying_workloads();

} // namespace clhsm::bench
