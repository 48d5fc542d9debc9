#include "clients/token/module.h"

#include "support/text.h"

#include <dlfcn.h>

#include <utility>

#include <array>

namespace clhsm::client {
namespace {

#define CLHSM_NAMED(code) std::pair<CK_RV, const char*>(code, #code)
constexpr std::array code_names{
    CLHSM_NAMED(CKR_OK),
    CLHSM_NAMED(CKR_HOST_MEMORY),
    CLHSM_NAMED(CKR_SLOT_ID_INVALID),
    CLHSM_NAMED(CKR_GENERAL_ERROR),
    CLHSM_NAMED(CKR_FUNCTION_FAILED),
    CLHSM_NAMED(CKR_ARGUMENTS_BAD),
    CLHSM_NAMED(CKR_ATTRIBUTE_TYPE_INVALID),
    CLHSM_NAMED(CKR_ATTRIBUTE_VALUE_INVALID),
    CLHSM_NAMED(CKR_DATA_LEN_RANGE),
    CLHSM_NAMED(CKR_DEVICE_ERROR),
    CLHSM_NAMED(CKR_DEVICE_MEMORY),
    CLHSM_NAMED(CKR_DEVICE_REMOVED),
    CLHSM_NAMED(CKR_ENCRYPTED_DATA_INVALID),
    CLHSM_NAMED(CKR_ENCRYPTED_DATA_LEN_RANGE),
    CLHSM_NAMED(CKR_FUNCTION_NOT_SUPPORTED),
    CLHSM_NAMED(CKR_KEY_HANDLE_INVALID),
    CLHSM_NAMED(CKR_KEY_FUNCTION_NOT_PERMITTED),
    CLHSM_NAMED(CKR_MECHANISM_INVALID),
    CLHSM_NAMED(CKR_MECHANISM_PARAM_INVALID),
    CLHSM_NAMED(CKR_PIN_INCORRECT),
    CLHSM_NAMED(CKR_PIN_LEN_RANGE),
    CLHSM_NAMED(CKR_SIGNATURE_INVALID),
    CLHSM_NAMED(CKR_TEMPLATE_INCOMPLETE),
    CLHSM_NAMED(CKR_TEMPLATE_INCONSISTENT),
    CLHSM_NAMED(CKR_TOKEN_NOT_RECOGNIZED),
    CLHSM_NAMED(CKR_TOKEN_WRITE_PROTECTED),
    CLHSM_NAMED(CKR_USER_NOT_LOGGED_IN),
    CLHSM_NAMED(CKR_USER_PIN_NOT_INITIALIZED),
    CLHSM_NAMED(CKR_PUBLIC_KEY_INVALID),
    CLHSM_NAMED(CKR_ECC_POINT_INVALID),
    CLHSM_NAMED(CKR_ACTION_PROHIBITED),
    CLHSM_NAMED(CKR_ATTRIBUTE_READ_ONLY),
    CLHSM_NAMED(CKR_ATTRIBUTE_SENSITIVE),
    CLHSM_NAMED(CKR_BUFFER_TOO_SMALL),
    CLHSM_NAMED(CKR_CLHSM_BUSY),
    CLHSM_NAMED(CKR_CURVE_NOT_SUPPORTED),
    CLHSM_NAMED(CKR_DATA_INVALID),
    CLHSM_NAMED(CKR_KEY_NOT_ACTIVE),
    CLHSM_NAMED(CKR_KEY_NOT_WRAPPABLE),
    CLHSM_NAMED(CKR_KEY_SIZE_RANGE),
    CLHSM_NAMED(CKR_KEY_TYPE_INCONSISTENT),
    CLHSM_NAMED(CKR_KEY_UNEXTRACTABLE),
    CLHSM_NAMED(CKR_OBJECT_HANDLE_INVALID),
    CLHSM_NAMED(CKR_PIN_LOCKED),
    CLHSM_NAMED(CKR_CRYPTOKI_NOT_INITIALIZED),
    CLHSM_NAMED(CKR_SESSION_COUNT),
    CLHSM_NAMED(CKR_SESSION_HANDLE_INVALID),
    CLHSM_NAMED(CKR_TOKEN_NOT_PRESENT),
    CLHSM_NAMED(CKR_USER_TYPE_INVALID),
    CLHSM_NAMED(CKR_SIGNATURE_LEN_RANGE),
    CLHSM_NAMED(CKR_USER_NOT_AUTHORIZED),
    CLHSM_NAMED(CKR_WRAPPED_KEY_INVALID),
    CLHSM_NAMED(CKR_WRAPPED_KEY_LEN_RANGE),
};

} // namespace

std::string name_of_code(CK_RV code) {
    for (const auto& [known, name] : code_names) {
        if (known == code) return name;
    }
    std::array<char, 16> digits{};
    return "CKR 0x" +
           std::string(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr);
}

std::filesystem::path bundled_module() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "libclhsm.so";
}

// The library is never closed: too many modules crash when they are unloaded.
Module::Module(const std::filesystem::path& path) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw std::runtime_error("cannot load the module: " + printable(dlerror()));
    const auto get_functions = reinterpret_cast<CK_C_GetFunctionList>(dlsym(library, "C_GetFunctionList"));
    if (get_functions == nullptr) throw std::runtime_error(in_quotes(path.string()) + " is not a PKCS#11 module");
    check(get_functions(&functions_), "read the module's functions");

    if (const auto get_interface = reinterpret_cast<CK_C_GetInterface>(dlsym(library, "C_GetInterface"))) {
        const auto find = [&](std::string name, CK_VERSION version) {
            CK_INTERFACE* found = nullptr;
            const CK_RV code = get_interface(reinterpret_cast<CK_UTF8CHAR*>(name.data()), &version, &found, 0);
            return code == CKR_OK && found != nullptr ? found->pFunctionList : nullptr;
        };
        batch_ = static_cast<const CLHSM_BATCH_FUNCTIONS*>(
            find(CLHSM_BATCH_INTERFACE, {CLHSM_BATCH_VERSION_MAJOR, CLHSM_BATCH_VERSION_MINOR}));
        version_3_2_ = static_cast<const CK_FUNCTION_LIST_3_2*>(find("PKCS 11", {3, 2}));
    }

    CK_C_INITIALIZE_ARGS arguments{};
    arguments.flags = CKF_OS_LOCKING_OK;
    const CK_RV code = functions_->C_Initialize(&arguments);
    must_finalize_ = code == CKR_OK;
    if (code != CKR_CRYPTOKI_ALREADY_INITIALIZED) check(code, "start the module");
}

Module::~Module() { stop_early(); }

bool Module::stop_early() {
    if (must_finalize_) functions_->C_Finalize(nullptr);
    return std::exchange(must_finalize_, false);
}

const CLHSM_BATCH_FUNCTIONS& Module::batch() const {
    if (batch_ == nullptr) throw std::runtime_error("the module has no batch interface");
    return *batch_;
}

const CK_FUNCTION_LIST_3_2& Module::version_3_2() const {
    if (version_3_2_ == nullptr) throw std::runtime_error("the module does not offer PKCS#11 3.2");
    return *version_3_2_;
}

void Module::check(CK_RV code, std::string_view what) const {
    if (code == CKR_OK) return;
    const std::string reason = batch_ != nullptr ? batch_->GetLastError() : "";
    throw Error(code, "cannot " + std::string(what) + ": " +
                          (reason.empty() ? name_of_code(code) : reason + " (" + name_of_code(code) + ")"));
}

std::vector<Token> Module::tokens() const {
    std::vector<CK_SLOT_ID> slots(16);
    CK_ULONG count = slots.size();
    CK_RV code = CKR_OK;
    while ((code = functions_->C_GetSlotList(CK_TRUE, slots.data(), &count)) == CKR_BUFFER_TOO_SMALL)
        slots.resize(count);
    check(code, "list the partitions");
    slots.resize(count);

    std::vector<Token> all;
    for (const CK_SLOT_ID slot : slots) {
        CK_TOKEN_INFO info{};
        check(functions_->C_GetTokenInfo(slot, &info), "read a partition");
        const std::string_view label = text_of(info.label);
        all.push_back({slot, std::string(label.substr(0, label.find_last_not_of(' ') + 1)), info});
    }
    return all;
}

Token choose_token(const std::vector<Token>& tokens, const std::string& label) {
    std::vector<Token> matching;
    std::string labels;
    for (const Token& token : tokens) {
        if (!token.is_initialized()) continue;
        append_item(labels, ", ", in_quotes(token.label));
        if (label.empty() || token.label == label) matching.push_back(token);
    }
    if (matching.size() == 1) return matching.front();
    if (labels.empty()) throw std::runtime_error("there is no partition; create one with `clhsm init --label LABEL`");
    if (label.empty())
        throw std::runtime_error("there are several partitions, so give --partition with one of " + labels);
    if (matching.empty()) throw std::runtime_error("there is no partition " + in_quotes(label) + ", only " + labels);
    throw std::runtime_error("several partitions have the label " + in_quotes(label));
}

} // namespace clhsm::client
