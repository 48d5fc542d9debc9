#include "emulator/calls/origin.h"

#include <dlfcn.h>
#include <string_view>
#include <utility>

namespace clhsm::emulator {
namespace {

thread_local const RemoteOrigin* remote_origin = nullptr;

bool has_luna_path() {
    Dl_info found{};
    if (dladdr(reinterpret_cast<void*>(&has_luna_path), &found) == 0 || found.dli_fname == nullptr) return false;
    // The loader keeps the path that it was given, with links unresolved.
    const std::string_view path = found.dli_fname;
    const std::size_t name = path.rfind('/') + 1;
    std::string_view folder = path.substr(0, name);
    while (folder.ends_with('/')) folder.remove_suffix(1);
    return path.substr(name).starts_with("libCryptoki2") || folder.ends_with("luna/lib");
}

} // namespace

RemoteOrigin::RemoteOrigin(bool is_luna_client, ByteView parameter_memory)
    : is_luna_client_(is_luna_client),
      parameter_memory_(parameter_memory),
      outer_(std::exchange(remote_origin, this)) {}

RemoteOrigin::~RemoteOrigin() { remote_origin = outer_; }

bool is_loaded_as_luna() {
    static const bool answer = has_luna_path();
    return remote_origin != nullptr ? remote_origin->is_luna_client() : answer;
}

std::optional<ByteView> follow_parameter(const void* start, std::size_t size) {
    if (size == 0) return ByteView();
    if (start == nullptr) return std::nullopt;
    if (remote_origin == nullptr) return ByteView(static_cast<const std::uint8_t*>(start), size);
    const ByteView memory = remote_origin->parameter_memory();
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(start) - 1;
    if (offset > memory.size() || size > memory.size() - offset) return std::nullopt;
    return memory.subspan(offset, size);
}

} // namespace clhsm::emulator
