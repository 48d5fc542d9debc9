#pragma once

#include "network/server/administration_stream.h"
#include "network/server/application.h"
#include "network/server/gathered_operations.h"
#include "network/server/lockouts.h"
#include "network/server/shared_views.h"

namespace clhsm::server {

// Answers requests, whatever has carried them. Any number of threads may call it at once.
class Dispatcher {
public:
    // What lives as long as one stream of requests does.
    struct Anchor {
        std::string local_actor{}; // the user at the other end of a Unix socket, if that is known
        std::shared_ptr<void> application{};
        std::unique_ptr<AdministrationStream> administration{};
    };

    Dispatcher(std::shared_ptr<emulator::Appliance> appliance, const ClientLimits& limits, Metrics& metrics,
               Lockouts& lockouts)
        : appliance_(std::move(appliance)),
          limits_(limits),
          metrics_(metrics),
          lockouts_(lockouts),
          views_(appliance_) {}

    // False, with nothing done, if the request names an application that this client does not have here.
    // `anchor` is null for a lone call.
    bool answer(const std::shared_ptr<Account>& account, v1::Request& request, v1::Reply& reply, Anchor* anchor) {
        return answer(account, {&request, 1}, {&reply, 1}, anchor);
    }
    // Several must all be OPERATE. Each gets the answer that it would get alone.
    bool answer(const std::shared_ptr<Account>& account, std::span<v1::Request> requests, std::span<v1::Reply> replies,
                Anchor* anchor);
    void note_refusal(Refusal kind, std::string_view client, std::string_view reason);

    std::size_t application_count();
    // Every application's, and those that portable requests share.
    std::vector<std::shared_ptr<emulator::Hsm>> views();
    // True on the primary, where a key that a client has seen can be missing only if it has been lost. It is set first.
    std::function<bool()> has_all_keys = [] { return true; };
    // So is this.
    Oversight oversight;
    void drop_idle() {
        views_.drop_idle();
        appliance_->recent_pins()->drop_old();
    }

private:
    // What the requests that have come together share.
    struct Bundle {
        GatheredOperations operations;
        // The last view that one of them has found, and that request.
        std::optional<SharedViews::View> view;
        const v1::Request* viewed_by = nullptr;
        // Of the keys that they name. Working one out takes as long as the rest of a request's checks.
        std::map<emulator::ObjectPointer, emulator::Digest> versions;
    };

    std::shared_ptr<Application> application_of(const Account& account, const std::string& id);
    CK_RV attach(const std::shared_ptr<Account>& account, const v1::Request& request, v1::Reply& reply, Anchor* anchor);
    CK_RV administer(const std::shared_ptr<Account>& account, const v1::Request& request, v1::Reply& reply,
                     Anchor* anchor);
    CK_RV describe(Account& account, CK_SLOT_ID slot, v1::Reply& reply);
    void look_for_losses(const Account& account, const v1::Request& request, const v1::Reply& reply);
    // `bundle` is null for a request that has come alone.
    std::optional<SharedViews::View> view_for(const v1::Request& request, Bundle* bundle);
    static emulator::Digest version_for(const emulator::ObjectPointer& key, Bundle* bundle);
    CK_RV serve_portable(Account& account, const v1::Request& request, v1::Reply& reply, Bundle* bundle);
    CK_RV serve_at_home(Application& application, const v1::Request& request, v1::Reply& reply, Bundle* bundle);
    void run_request(const Account& account, const v1::Request& request, v1::Reply& reply,
                     const std::function<CK_RV()>& serve);

    std::shared_ptr<emulator::Appliance> appliance_;
    ClientLimits limits_;
    Metrics& metrics_;
    Lockouts& lockouts_;
    SharedViews views_;

    std::mutex mutex_;
    std::unordered_map<std::string, std::shared_ptr<Application>> applications_;
};

} // namespace clhsm::server
