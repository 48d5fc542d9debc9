// Making the next state of trust from files that come in any order.
#pragma once

#include "clients/rsu/trust/sources.h"
#include "clients/rsu/trust/trust.h"
#include "clients/token/link.h"

namespace clhsm::rsu {

enum class Loading { adds, replaces };

// `notes` gets what was passed over. Throws Unfit, with the file's name.
Trust load(const Trust& before, std::span<const SourceFile> files, Loading how, client::Link& link, std::string& notes);

} // namespace clhsm::rsu
