// A kernel as the library holds it: its OpenCL source, and the same source compiled for the host.
#pragma once

#include "opencl/base/packet_contract.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace clhsm::host {

// The last is only for a host with AVX-512 IFMA.
enum class FieldForm { f64, i32, u52 };

constexpr std::string_view name_of(FieldForm form) {
    return form == FieldForm::f64 ? "double" : form == FieldForm::i32 ? "integer" : "ifma";
}

enum class InstructionSet { baseline, avx2, avx512 };

// STAGE_ENTRY in opencl/base/stage.h.
using NativeFunction = void(const std::uint32_t* places, const std::uint8_t* input, std::uint32_t* verdicts,
                            std::uint8_t* output, void* scratch, const std::uint32_t* key, const std::uint32_t* table,
                            std::uint32_t count, std::uint32_t columns, std::uint32_t workers, std::uint32_t variant);

// PACKET_ENTRY in opencl/base/packets.h.
using PacketFunction = void(std::uint8_t* memory, const std::uint32_t* keys, const PacketOrder* orders,
                            std::uint32_t count, std::uint32_t sharers, std::uint32_t variant);

// What the host's kernels are compiled for.
struct NativeTarget {
    InstructionSet instructions{};
    FieldForm form{};
};

// It has one of the two functions.
struct NativeBuild {
    NativeTarget target{};
    unsigned lanes = 0;
    NativeFunction* function = nullptr;
    PacketFunction* on_packets = nullptr;
};

// cmake/Kernels.cmake generates these.
struct Kernel {
    const char* name;
    const char* source;
    std::span<const NativeBuild> native; // the fastest first

    // A kernel with no field may have one build for both forms. Throws if it has none for the instructions.
    const NativeBuild& build_for(NativeTarget target) const;
    // What follows `#define NAME` in its source, if it has that. opencl/base/stage.h lists the names.
    std::optional<std::string_view> declared(std::string_view macro) const;
};

} // namespace clhsm::host
