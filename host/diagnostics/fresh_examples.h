#pragma once

#include "host/core/operation.h"

namespace clhsm::host {

// A sparse key is all zeros but for a bit or two, and the same every time.
enum class Keys { random, sparse };

// A new key, and so many new items with the results that OpenSSL gives. One in four has a bit flipped. After them
// come items at the edges of what the operation takes.
KnownAnswers fresh_examples(const Pipeline& pipeline, std::size_t count, Keys keys = Keys::random);

} // namespace clhsm::host
