// Finding each SUCI's key in a token whose keys come and go.
#pragma once

#include "clients/sidf/batch.h"
#include "clients/sidf/routes.h"
#include "clients/token/link.h"

namespace clhsm::sidf {

// Safe across threads. Its functions throw what client::Link does.
class Deconcealer {
public:
    // Throws std::invalid_argument.
    Deconcealer(client::TokenUri uri, std::optional<Secret> pin);

    std::size_t mnc_digits() const { return mnc_digits_; }
    Route connect();
    void warm_up();
    // If this throws, the items that are not settled are still in their groups.
    void run(Batch& batch);

private:
    using Keys = std::vector<client::HomeNetworkKey>;
    struct Found {
        Keys keys;
        std::chrono::steady_clock::time_point expiry;
    };

    Route route_for(const client::TokenSession& session, std::uint64_t login);
    Keys remembered_keys(std::uint8_t id);
    Keys current_keys(const client::TokenSession& session, std::uint8_t id);
    void run_group(const client::TokenSession& session, Route route, KeyName name, Group& group, Batch& batch);

    client::Link link_;
    std::optional<Route> wanted_route_;
    std::size_t mnc_digits_ = 0;

    std::mutex mutex_;
    std::uint64_t login_ = 0; // that the next two are from
    Route route_ = Route::batch;
    std::map<std::uint8_t, Found> found_;
};

} // namespace clhsm::sidf
