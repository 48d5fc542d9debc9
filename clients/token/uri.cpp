#include "clients/token/uri.h"

#include "support/pin_file.h"
#include "support/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

namespace clhsm::client {
namespace {

std::filesystem::path find_own_folder() {
    Dl_info found{};
    std::error_code unknown;
    if (dladdr(reinterpret_cast<void*>(&find_own_folder), &found) == 0 || found.dli_fname == nullptr) return {};
    return std::filesystem::canonical(found.dli_fname, unknown).parent_path();
}

// Taken as the library loads: the path may be relative, and a daemon changes its directory later.
const Immortal<std::filesystem::path> own_folder(find_own_folder());

Secret read_pin_source(std::string_view source) {
    for (const std::string_view prefix : {"file://", "file:"}) {
        if (source.starts_with(prefix)) source.remove_prefix(prefix.size());
    }
    const int file = open(std::string(source).c_str(), O_RDONLY | O_CLOEXEC);
    const ScopeExit close_file([&] { close(file); });
    Secret contents(max_pin_file_size + 1);
    std::size_t size = 0;
    // The path is not shown, in case the PIN itself was put there.
    for (ssize_t more = 1; more != 0 && size<contents.size(); size += more> 0 ? static_cast<std::size_t>(more) : 0) {
        if (file < 0 || ((more = read(file, &contents[size], contents.size() - size)) < 0 && errno != EINTR))
            throw std::system_error(errno, std::generic_category(), "cannot read the file that pin-source names");
    }
    if (size > max_pin_file_size) throw std::runtime_error("the file that pin-source names is too large for a PIN");
    Secret pin = pin_in_file(ByteView(contents).first(size));
    if (pin.empty()) throw std::runtime_error("the file that pin-source names holds no PIN");
    return pin;
}

} // namespace

TokenUri::TokenUri(const char* text) {
    if (!uri_) throw std::bad_alloc();
    if (const int fault = p11_kit_uri_parse(text, P11_KIT_URI_FOR_ANY, uri_.get()); fault != P11_KIT_URI_OK)
        throw std::invalid_argument(std::string("this is no PKCS#11 URI: ") + p11_kit_uri_message(fault));
    if (p11_kit_uri_any_unrecognized(uri_.get()) != 0) {
        throw std::invalid_argument(
            "the URI has an unknown attribute, or too long a value; its form is "
            "pkcs11:token=LABEL?module-path=FILE&pin-source=FILE");
    }
    CK_ULONG object_attributes = 0;
    p11_kit_uri_get_attributes(uri_.get(), &object_attributes);
    if (object_attributes != 0)
        throw std::invalid_argument("the URI must name a token and no object: leave out id, object and type");
    if (option("x-role") == "user") {
        role_ = CKU_CRYPTO_USER;
    } else if (option("x-role") == "limited") {
        role_ = CKU_LIMITED_CRYPTO_OFFICER;
    } else if (!option("x-role").empty() && option("x-role") != "officer") {
        throw std::invalid_argument("the URI's x-role must be officer, limited or user");
    }
}

std::filesystem::path TokenUri::module_path() const {
    if (const char* path = p11_kit_uri_get_module_path(uri_.get())) return path;
    const char* given = p11_kit_uri_get_module_name(uri_.get());
    const std::string name = given != nullptr ? given : "clhsm";
    std::string usual = "lib" + name + ".so";
    const std::filesystem::path registered = CLHSM_P11_MODULE_FOLDER;
    for (const std::filesystem::path& path : {*own_folder / usual, registered / (name + ".so"), registered / usual}) {
        std::error_code absent;
        if (std::filesystem::exists(path, absent)) return path;
    }
    return usual; // for the loader to find
}

Token TokenUri::find_token(const Module& module) const {
    CK_INFO about_module{};
    module.check(module->C_GetInfo(&about_module), "read the module's name");
    if (p11_kit_uri_match_module_info(uri_.get(), &about_module) == 0)
        throw std::runtime_error("the module does not match the URI's library attributes");

    const CK_SLOT_ID wanted_slot = p11_kit_uri_get_slot_id(uri_.get());
    std::vector<Token> matching;
    std::string labels;
    for (const Token& token : module.tokens()) {
        if (!token.is_initialized()) continue;
        append_item(labels, ", ", in_quotes(token.label));
        CK_SLOT_INFO about_slot{};
        module.check(module->C_GetSlotInfo(token.slot, &about_slot), "read a slot");
        if ((wanted_slot == CK_SLOT_ID(-1) || wanted_slot == token.slot) &&
            p11_kit_uri_match_slot_info(uri_.get(), &about_slot) != 0 &&
            p11_kit_uri_match_token_info(uri_.get(), &token.info) != 0)
            matching.push_back(token);
    }
    if (matching.size() == 1) return matching.front();
    if (labels.empty())
        throw std::runtime_error("the module shows no initialised token; for clhsm, check CLHSM_HOME and its owner");
    throw std::runtime_error(
        std::string(matching.empty() ? "no token matches the URI" : "several tokens match the URI") +
        "; give token= with one of " + labels);
}

std::optional<Secret> TokenUri::pin() const {
    if (const char* source = p11_kit_uri_get_pin_source(uri_.get())) return read_pin_source(source);
    if (const char* value = p11_kit_uri_get_pin_value(uri_.get())) return to_secret(bytes_of(value));
    if (const std::string_view set = environment("CLHSM_PIN"); !set.empty()) return to_secret(bytes_of(set));
    return std::nullopt;
}

std::string_view TokenUri::option(const char* name) const {
    const char* value = p11_kit_uri_get_vendor_query(uri_.get(), name);
    return value != nullptr ? value : "";
}

} // namespace clhsm::client
