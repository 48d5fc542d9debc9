// The three ways in which a module can open scheme outputs.
#pragma once

#include "clients/suci/home_network_keys.h"
#include "clients/token/columns.h"

#include <functional>

namespace clhsm::sidf {

enum class Route { batch, ecies, ecdh };
constexpr std::array<std::string_view, 3> route_names{"batch", "ecies", "ecdh"};

// The first that the session's token offers, or `wanted`. Throws if it lacks that.
Route choose_route(const client::TokenSession& session, std::optional<Route> wanted);

// Every route gives the batch interface's codes for an item's own faults.
using Report = std::function<void(std::size_t item, CK_RV code, ByteView plaintext)>;

// Reports each item, or throws client::Error if the key or the token is at fault. In a trial, another key is to
// follow.
void open_outputs(Route route, const client::TokenSession& session, client::HomeNetworkKey key,
                  const client::PackedColumn& outputs, bool is_trial, const Report& report);

// For clhsm's counts. Other modules are told nothing.
void report_unknown_key(const client::TokenSession& session, std::uint8_t id, std::size_t count);

void warm_up_key(const client::TokenSession& session, CK_OBJECT_HANDLE key);

} // namespace clhsm::sidf
