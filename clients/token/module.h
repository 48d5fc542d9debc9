// Loading a PKCS#11 module as any client does.
#pragma once

#include "clhsm/batch.h"

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace clhsm::client {

// The standard's name for a code, or its value in hex.
std::string name_of_code(CK_RV code);

// A call that a module refused.
class Error : public std::runtime_error {
public:
    Error(CK_RV code, const std::string& message) : std::runtime_error(message), code_(code) {}
    CK_RV code() const { return code_; }

private:
    CK_RV code_;
};

// The libclhsm.so that was built or installed with the running program.
std::filesystem::path bundled_module();

struct Token {
    CK_SLOT_ID slot;
    std::string label;
    CK_TOKEN_INFO info;

    bool is_initialized() const { return (info.flags & CKF_TOKEN_INITIALIZED) != 0; }
};

// The initialised token with this label. With no label there must be just one.
Token choose_token(const std::vector<Token>& tokens, const std::string& label);

// Initialised for as long as this lives, or left so if the process had initialised it already. Failures are thrown as
// std::runtime_error.
class Module {
public:
    explicit Module(const std::filesystem::path& path);
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;
    ~Module();

    const CK_FUNCTION_LIST* operator->() const { return functions_; }
    // Finalises it now, after which every call fails. False if it is left as the process had it.
    bool stop_early();
    bool has_batches() const { return batch_ != nullptr; }
    const CLHSM_BATCH_FUNCTIONS& batch() const;
    const CK_FUNCTION_LIST_3_2& version_3_2() const;

    // Throws an Error, "cannot <what>: <the module's reason> (<the code>)".
    void check(CK_RV code, std::string_view what) const;

    std::vector<Token> tokens() const;
    Token find_token(const std::string& label) const { return choose_token(tokens(), label); }

private:
    CK_FUNCTION_LIST* functions_ = nullptr;
    const CLHSM_BATCH_FUNCTIONS* batch_ = nullptr;
    const CK_FUNCTION_LIST_3_2* version_3_2_ = nullptr;
    bool must_finalize_ = false;
};

} // namespace clhsm::client
