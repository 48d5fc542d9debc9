#pragma once

#include "network/client/link.h"

namespace clhsm::remote {

using Greetings = std::vector<std::pair<std::shared_ptr<Link>, v1::Greeting>>;

// Greets all at once. `take` gets each one's place and answer on this thread, or null if it has none. The rest are
// given up at the deadline, or once `is_enough`.
void greet_all(const Greetings& greetings, Deadline deadline,
               const std::function<void(std::size_t, const v1::Greeting*)>& take,
               const std::function<bool()>& is_enough);

} // namespace clhsm::remote
