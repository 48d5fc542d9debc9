// What the verbs for any object share: the words for uses, and picking objects.
#pragma once

#include "cli/access/administrator.h"
#include "clients/token/session.h"

namespace clhsm::cli {

using admin::ListedObject;
using emulator::Attributes;

struct UseName {
    const char* word;
    CK_ATTRIBUTE_TYPE flag;
};

constexpr auto use_names = std::to_array<UseName>({{"encrypt", CKA_ENCRYPT},
                                                   {"decrypt", CKA_DECRYPT},
                                                   {"sign", CKA_SIGN},
                                                   {"verify", CKA_VERIFY},
                                                   {"wrap", CKA_WRAP},
                                                   {"unwrap", CKA_UNWRAP},
                                                   {"derive", CKA_DERIVE},
                                                   {"encapsulate", CKA_ENCAPSULATE},
                                                   {"decapsulate", CKA_DECAPSULATE}});

Attributes attributes_of(const client::Template& object);
// Those with that id, signing keys included.
std::vector<ListedObject> home_network_keys(admin::Login& login, CK_OBJECT_CLASS half, std::uint8_t id);

// Throws if the options pick by nothing.
admin::ObjectFilter filter_of(const PickOptions& options);
// At least one.
std::vector<ListedObject> picked(admin::Login& login, const admin::ObjectFilter& filter);
[[noreturn]] void throw_none_picked();

// A line such as "Deleted secret-key aes-256 ouid=... label='...'".
void report(const char* verb, const Attributes& object);

} // namespace clhsm::cli
