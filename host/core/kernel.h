// A kernel as the library holds it: its OpenCL source, and the same source compiled for the host.
#pragma once

#include "opencl/base/packet_contract.h"

#include <cstdint>
#include <span>
#include <string_view>

namespace clhsm::host {

enum class FieldForm { f64, i32 };

constexpr std::string_view name_of(FieldForm form) { return form == FieldForm::f64 ? "double" : "integer"; }

enum class InstructionSet { baseline, avx2, avx512 };

// STAGE_ENTRY in opencl/base/stage.h.
using NativeFunction = void(const std::uint32_t* places, const std::uint8_t* input, std::uint32_t* verdicts,
                            std::uint8_t* output, void* scratch, const std::uint32_t* key, const std::uint32_t* table,
                            std::uint32_t count, std::uint32_t columns, std::uint32_t workers, std::uint32_t variant);

// PACKET_ENTRY in opencl/base/packets.h.
using PacketFunction = void(std::uint8_t* memory, const std::uint32_t* keys, const PacketOrder* orders,
                            std::uint32_t count, std::uint32_t sharers, std::uint32_t variant);

// It has one of the two functions.
struct NativeBuild {
    InstructionSet instructions{};
    FieldForm form{};
    unsigned lanes = 0;
    NativeFunction* function = nullptr;
    PacketFunction* on_packets = nullptr;
};

// cmake/Kernels.cmake generates these. Every kernel of a kind lists the same native builds, the fastest first. A
// lattice kernel has one for each of those, with lanes of its own.
struct Kernel {
    const char* name;
    const char* source;
    std::span<const NativeBuild> native;
};

} // namespace clhsm::host
