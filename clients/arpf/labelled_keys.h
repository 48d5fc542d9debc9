// Finding storage and transport keys by their labels, in a token whose keys come and go.
#pragma once

#include "clients/token/link.h"

namespace clhsm::arpf {

struct LabelledKey {
    CK_OBJECT_HANDLE handle = CK_INVALID_HANDLE;
    CK_KEY_TYPE type = CKK_AES;
};

// Safe across threads.
class LabelledKeys {
public:
    using Find = std::function<LabelledKey(const char* label)>;
    using Work = std::function<void(const client::TokenSession& session, const Find& find)>;

    LabelledKeys(client::TokenUri uri, std::optional<Secret> pin) : link_(std::move(uri), std::move(pin)) {}

    // Runs `work` again if a key that it has found is gone. Throws Refusal, or what client::Link does.
    void use(const Work& work);

private:
    struct Found {
        LabelledKey key;
        std::uint64_t login = 0;
        std::chrono::steady_clock::time_point expiry;
    };

    LabelledKey find(const client::TokenSession& session, std::uint64_t login, std::string_view label, bool is_afresh);

    client::Link link_;
    std::mutex mutex_;
    std::map<std::string, Found, std::less<>> found_;
};

} // namespace clhsm::arpf
