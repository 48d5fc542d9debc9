// Finding the plug-in that makes the module a client.
#include "pkcs11/module/lifecycle.h"
#include "support/text.h"

#include <dlfcn.h>

#include <fstream>

namespace clhsm::pkcs11 {
namespace {

// The loader knows only the path that it was given, which may be a link, or relative to a directory long left.
std::filesystem::path module_file() {
    const auto here = reinterpret_cast<std::uintptr_t>(&module_file);
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        char* rest = nullptr;
        const std::uintptr_t start = std::strtoull(line.c_str(), &rest, 16);
        if (here >= start && here < std::strtoull(rest + 1, nullptr, 16) && line.find('/') != std::string::npos)
            return line.substr(line.find('/'));
    }
    Dl_info found{};
    dladdr(reinterpret_cast<void*>(&module_file), &found);
    return std::filesystem::weakly_canonical(found.dli_fname != nullptr ? found.dli_fname : "");
}

} // namespace

const Transport& load_transport() {
    const std::filesystem::path path = module_file().parent_path() / "libclhsm-grpc.so";
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr)
        throw std::runtime_error("a server is named, but the plug-in for it cannot be loaded: " + printable(dlerror()));
    const auto* transport = static_cast<const Transport*>(dlsym(library, transport_symbol));
    if (transport == nullptr || transport->version.major != module_version.major ||
        transport->version.minor != module_version.minor)
        throw std::runtime_error(in_quotes(path.string()) + " is not from this version of clhsm");
    return *transport;
}

} // namespace clhsm::pkcs11
