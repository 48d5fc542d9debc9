// What the verbs for any object share: a session, the words for uses and types, and picking objects.
#pragma once

#include "cli/access/home.h"
#include "cli/key_files/key_container.h"
#include "emulator/hsm.h"

namespace clhsm::cli {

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

// Whether it is a key that some SUCI scheme takes.
bool has_profile(const Attributes& object);

// Whether an object is one that --label, --id, --hn-id, --ouid and --class pick. Throws if they pick by nothing.
std::function<bool(const Attributes&)> picker(const Options& options);
[[noreturn]] void throw_none_picked();

// Logged in to the partition that the options name, within this process.
class ObjectSession {
public:
    explicit ObjectSession(const Options& options);

    emulator::Session& session() const { return *session_; }
    Attributes read(CK_OBJECT_HANDLE handle) const { return session_->object(handle)->attributes(); }
    std::vector<CK_OBJECT_HANDLE> search(const Attributes& wanted) const {
        return session_->partition().search(wanted);
    }
    // At least one.
    std::vector<CK_OBJECT_HANDLE> picked() const;

private:
    const Options& options_;
    emulator::Hsm hsm_;
    std::shared_ptr<emulator::Session> session_;
};

AskPassphrase key_passphrase_from(const Options& options);

// A line such as "Deleted secret-key aes-256 ouid=... label='...'".
void report(const char* verb, const Attributes& object);

} // namespace clhsm::cli
