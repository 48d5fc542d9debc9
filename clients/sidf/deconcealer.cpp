#include "clients/sidf/deconcealer.h"

#include "support/text.h"

namespace clhsm::sidf {
namespace {

// A key that is deleted stops working at once. One that only gets another CKA_ID is used for this long.
constexpr std::chrono::seconds time_to_remember(1);

bool says_key_is_gone(CK_RV code) { return code == CKR_KEY_HANDLE_INVALID || code == CKR_OBJECT_HANDLE_INVALID; }

bool says_key_is_forbidden(CK_RV code) {
    return code == CKR_KEY_FUNCTION_NOT_PERMITTED || code == CKR_MECHANISM_INVALID ||
           code == CKR_KEY_TYPE_INCONSISTENT || code == CKR_KEY_NOT_ACTIVE;
}

// Leaves in the group the items whose MAC this key does not give.
void try_key(const client::TokenSession& session, Route route, client::HomeNetworkKey key, bool is_trial, Group& group,
             Batch& batch) {
    Group left;
    open_outputs(route, session, key, group.outputs, is_trial, [&](std::size_t index, CK_RV code, ByteView plaintext) {
        const std::span<const std::uint32_t> item(&group.items[index], 1);
        switch (code) {
        case CKR_OK: return batch.accept(item.front(), plaintext);
        case CKR_ENCRYPTED_DATA_INVALID: return left.add(item.front(), group.outputs.at(index));
        case CKR_ECC_POINT_INVALID:
            return batch.refuse(item, CLHSM_SIDF_BAD_POINT,
                                "invalid ephemeral public key: the point is off the curve or of low order, so check "
                                "the device that sent it");
        case CKR_ENCRYPTED_DATA_LEN_RANGE:
            return batch.refuse(item, CLHSM_SIDF_MALFORMED,
                                "the scheme output is too short for its profile, or conceals over 4,096 bytes");
        default:
            if (says_key_is_gone(code)) throw client::Error(code, "the key has gone");
            client::throw_if_lost(session, code);
            return batch.refuse(item, CLHSM_SIDF_UNAVAILABLE, "the module answered " + client::name_of_code(code));
        }
    });
    group.clear();
    if (!left.items.empty()) group = std::move(left);
}

} // namespace

Deconcealer::Deconcealer(client::TokenUri uri, std::optional<Secret> pin) : link_(std::move(uri), std::move(pin)) {
    if (const std::string_view route = link_.uri().option("x-route"); !route.empty()) {
        const auto* named = std::find(route_names.begin(), route_names.end(), route);
        if (named == route_names.end()) throw std::invalid_argument("the URI's x-route must be batch, ecies or ecdh");
        wanted_route_ = static_cast<Route>(named - route_names.begin());
    }
    if (const std::string_view digits = link_.uri().option("x-mnc-digits"); !digits.empty()) {
        if (digits != "2" && digits != "3") throw std::invalid_argument("the URI's x-mnc-digits must be 2 or 3");
        mnc_digits_ = digits == "2" ? 2 : 3;
    }
}

Route Deconcealer::route_for(const client::TokenSession& session, std::uint64_t login) {
    const std::lock_guard lock(mutex_);
    if (login != login_) {
        found_.clear();
        route_ = choose_route(session, wanted_route_);
        login_ = login;
    }
    return route_;
}

Route Deconcealer::connect() {
    Route route{};
    link_.use([&](const client::TokenSession& session, std::uint64_t login) {
        client::throw_if_lost(session, CKR_OK);
        route = route_for(session, login);
    });
    return route;
}

void Deconcealer::warm_up() {
    link_.use([&](const client::TokenSession& session, std::uint64_t login) {
        if (route_for(session, login) != Route::batch) return;
        for (unsigned id = 0; id <= UINT8_MAX; id++) {
            for (const client::HomeNetworkKey& key : current_keys(session, static_cast<std::uint8_t>(id)))
                warm_up_key(session, key.handle);
        }
    });
}

Deconcealer::Keys Deconcealer::remembered_keys(std::uint8_t id) {
    const std::lock_guard lock(mutex_);
    const Found& found = found_[id];
    return std::chrono::steady_clock::now() < found.expiry ? found.keys : Keys();
}

Deconcealer::Keys Deconcealer::current_keys(const client::TokenSession& session, std::uint8_t id) {
    Keys keys = client::find_keys(session, CKO_PRIVATE_KEY, id, client::SigningKeys::if_they_derive);
    // After a logout, a search finds no private key and reports no fault.
    client::throw_if_lost(session, CKR_OK);
    const std::lock_guard lock(mutex_);
    found_[id] = {keys, std::chrono::steady_clock::now() + time_to_remember};
    return keys;
}

// No item is refused on the word of the remembered keys: the token is asked first what it has now. And since a MAC
// shows which key is right, an old and a new key can share an id while SIMs change over.
void Deconcealer::run_group(const client::TokenSession& session, Route route, KeyName name, Group& group,
                            Batch& batch) {
    std::map<CK_OBJECT_HANDLE, CK_RV> tried;
    // The newest comes first, so that an older key's counts show only the SUCIs that still need it.
    const auto try_each = [&](Keys keys) {
        std::erase_if(keys, [&](const client::HomeNetworkKey& key) {
            return key.profile != name.profile || tried.contains(key.handle);
        });
        for (; !keys.empty() && !group.items.empty(); keys.pop_back()) {
            CK_RV& outcome = tried[keys.back().handle] = CKR_OK;
            try {
                try_key(session, route, keys.back(), keys.size() > 1, group, batch);
            } catch (const client::Error& error) {
                outcome = error.code();
                if (!says_key_is_gone(outcome) && !says_key_is_forbidden(outcome)) throw;
                client::throw_if_lost(session, outcome);
            }
        }
    };
    try_each(remembered_keys(name.id));
    Keys keys;
    // A key can be replaced between the search and its use.
    const auto has_gone = [&](const client::HomeNetworkKey& key) {
        return tried.contains(key.handle) && says_key_is_gone(tried[key.handle]);
    };
    for (int searches = 0; searches < client::most_searches && !group.items.empty(); searches++) {
        keys = current_keys(session, name.id);
        try_each(keys);
        if (std::erase_if(keys, has_gone) == 0) break;
    }
    if (group.items.empty()) return;

    const std::string id = "key id " + std::to_string(name.id);
    const auto was_used = [&](const client::HomeNetworkKey& key) { return tried.contains(key.handle); };
    const auto has_refused = [&](const client::HomeNetworkKey& key) {
        return was_used(key) && tried[key.handle] != CKR_OK;
    };
    const bool has_tried_any = std::ranges::any_of(keys, was_used);
    if (!has_tried_any) report_unknown_key(session, name.id, group.items.size());
    // A key that refuses may be the right one, and the phone must then try again.
    if (std::ranges::any_of(keys, has_refused)) {
        batch.refuse(group.items, CLHSM_SIDF_FORBIDDEN_KEY,
                     "the attributes of " + id + " forbid decrypting SUCIs: check whether it is suspended, " +
                         (route == Route::ecdh && !is_quantum_safe(name.profile) ? "CKA_DERIVE" : "CKA_DECRYPT") +
                         ", CKA_ALLOWED_MECHANISMS, its usage limit, and its start and end dates");
    } else if (has_tried_any) {
        batch.refuse(group.items, CLHSM_SIDF_BAD_MAC,
                     "wrong MAC: the SUCI is damaged, or the SIM has another public key under " + id);
    } else if (!keys.empty()) {
        batch.refuse(group.items, CLHSM_SIDF_OTHER_PROFILE,
                     id + " is a profile " + client::letter_of(keys.front().profile) +
                         " key, but the SUCI uses profile " + client::letter_of(name.profile) +
                         ": check the scheme and key id on the SIM");
    } else {
        batch.refuse(
            group.items, CLHSM_SIDF_UNKNOWN_KEY,
            "unknown " + id +
                ": the partition has no such home-network key, so check that it was imported, and is no signing key");
    }
    group.clear();
}

void Deconcealer::run(Batch& batch) {
    std::map<KeyName, Group>& groups = batch.groups();
    // The null scheme is served even while the token is down.
    if (std::all_of(groups.begin(), groups.end(), [](const auto& entry) { return entry.second.items.empty(); })) return;
    link_.use([&](const client::TokenSession& session, std::uint64_t login) {
        const Route route = route_for(session, login);
        for (auto& [name, group] : groups) {
            if (!group.items.empty()) run_group(session, route, name, group, batch);
        }
    });
}

} // namespace clhsm::sidf
