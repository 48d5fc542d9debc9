// From linkage seeds to linkage values (IEEE 1609.2 section 5.1.3.4).
#pragma once

#include "clients/rsu/format/revocation_lists.h"
#include "support/handles.h"

#include <openssl/evp.h>

namespace clhsm::rsu {

// CAMP's SCMS and Korea's fill AES's block from the front and keep the front of each result. IEEE 1609.2 is also
// implemented with the back for both. A CRL does not say which it means.
enum class LinkageOrder { front, back };
inline constexpr std::array linkage_orders{LinkageOrder::front, LinkageOrder::back};

// The same entry, with its seeds so many periods later.
LinkageEntry evolved(LinkageEntry entry, std::size_t periods, LinkageOrder order);

// For one thread.
class LinkageExpander {
public:
    LinkageExpander();
    // Fills up to 256 `values` with those from the index `first` on.
    void expand(const LinkageEntry& entry, LinkageOrder order, std::uint32_t first, std::span<LinkageValue> values);

private:
    Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> aes_{EVP_CIPHER_CTX_new()};
    std::array<LinkageSeed, 256> blocks_{};
    std::array<LinkageSeed, 256> encrypted_{};
};

} // namespace clhsm::rsu
