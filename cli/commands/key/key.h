// The verbs of `clhsm key`. With --hn-id most are for a home-network key, and without it for any object.
#pragma once

#include "cli/access/options.h"
#include "cli/key_files/certificate_request.h"
#include "cli/key_files/key_container.h"
#include "clients/suci/home_network_keys.h"

namespace clhsm::cli {

struct NewObjectOptions : LoginOptions {
    std::string label;
    std::string type;
    std::optional<Bytes> id;
    std::vector<std::string> uses;
    bool extractable = false;
    bool only_trusted_wrap = false;
};

struct NewKeyOptions : NewObjectOptions {
    std::optional<std::uint8_t> key_id;
    std::optional<client::Scheme> profile;
    bool shares_id = false;
};
client::KeyChoices choices_of(const NewKeyOptions& options);

// How a home-network key's public half is printed.
struct PublicKeyForm {
    bool uncompressed = false;
    std::string format{};
};

struct KeyImportOptions : NewKeyOptions {
    std::string file;
    std::string passphrase_file;
    std::string core;
    bool json = false;
    bool uncompressed = false;
};
ExitStatus key_import(const KeyImportOptions& options);
ExitStatus object_import(const KeyImportOptions& options);
AskPassphrase key_passphrase_from(const KeyImportOptions& options);

struct KeyGenerateOptions : NewKeyOptions {
    PublicKeyForm form;
};
ExitStatus key_generate(const KeyGenerateOptions& options);
ExitStatus object_generate(const NewObjectOptions& options);

struct KeyPublicOptions : PickOptions {
    std::vector<std::uint8_t> key_ids; // in place of the one
    PublicKeyForm form;
};
ExitStatus key_public(const KeyPublicOptions& options);
ExitStatus object_public(const PickOptions& options);

struct KeyListOptions : LoginOptions {
    bool all = false;
    bool only_unknown = false;
    bool json = false;
    bool uncompressed = false;
};
ExitStatus key_list(const KeyListOptions& options);
ExitStatus object_list(const KeyListOptions& options);

struct KeySetOptions : PickOptions {
    std::string new_label;
    std::vector<std::string> uses;
    std::optional<Bytes> start_date; // as a CK_DATE, or empty for none
    std::optional<Bytes> end_date;
    std::optional<std::size_t> usage_limit;
    std::optional<std::size_t> usage_count;
    bool unextractable = false;
    bool only_trusted_wrap = false;
};
ExitStatus object_set(const KeySetOptions& options);

struct KeyDeleteOptions : PickOptions {
    bool yes = false;
};
ExitStatus object_delete(const KeyDeleteOptions& options);

struct KeyRequestOptions : PickOptions {
    std::string subject;
    AlternativeNames names;
};
ExitStatus key_csr(const KeyRequestOptions& options);

ExitStatus object_suspend(const PickOptions& options);
ExitStatus object_resume(const PickOptions& options);
ExitStatus object_trust(const PickOptions& options);
ExitStatus object_distrust(const PickOptions& options);

struct KeyWrapOptions : PickOptions {
    std::string wrapping_label;
};
ExitStatus object_wrap(const KeyWrapOptions& options);

struct KeyUnwrapOptions : NewKeyOptions {
    std::string wrapping_label;
    std::string file;
};
ExitStatus object_unwrap(const KeyUnwrapOptions& options);

} // namespace clhsm::cli
