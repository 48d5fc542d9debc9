#pragma once

#include <dlfcn.h>

namespace clhsm::reference {

// A library that may not be installed. It stays loaded.
struct LoadedLibrary {
    // Null if the library or the function is absent.
    template <class Function>
    Function* find(const char* name) const {
        return handle != nullptr ? reinterpret_cast<Function*>(dlsym(handle, name)) : nullptr;
    }

    void* handle = nullptr;
};

} // namespace clhsm::reference
