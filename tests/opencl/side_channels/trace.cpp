#include "tests/opencl/side_channels/trace.h"

#include "support/handles.h"

#include <Zydis/Zydis.h>
#include <cpuid.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <span>
#include <stdexcept>

namespace clhsm::test {
namespace {

constexpr greg_t trap_flag = 0x100;

ZydisDecoder decoder;
unsigned mask_registers_at = 0; // in the area that XSAVE writes
Trace* trace = nullptr;
volatile std::sig_atomic_t is_tracing = 0;

void mix(std::uint64_t value) { trace->digest = (trace->digest ^ trace->digest >> 29 ^ value) * 0x9e3779b97f4a7c15; }

std::uint64_t value_of(ZydisRegister name, const mcontext_t& context) {
    constexpr std::array places{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (ZydisRegisterGetClass(whole) != ZYDIS_REGCLASS_GPR64) return 0;
    const auto value = static_cast<std::uint64_t>(context.gregs[places.at(whole - ZYDIS_REGISTER_RAX)]);
    return value & UINT64_MAX >> (64 - ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name));
}

std::uint64_t mask_of(ZydisRegister name, const mcontext_t& context) {
    std::uint64_t mask = 0;
    const auto* area = reinterpret_cast<const std::uint8_t*>(context.fpregs);
    std::memcpy(&mask, area + mask_registers_at + sizeof mask * (name - ZYDIS_REGISTER_K0), sizeof mask);
    return mask;
}

// It runs before each instruction, and the first time at the request to start.
void on_trap(int /*signal*/, siginfo_t* /*info*/, void* interrupted) {
    mcontext_t& context = static_cast<ucontext_t*>(interrupted)->uc_mcontext;
    context.gregs[REG_EFL] = (context.gregs[REG_EFL] & ~trap_flag) | (is_tracing != 0 ? trap_flag : 0);
    ZydisDecodedInstruction instruction;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    const auto* place = reinterpret_cast<const void*>(context.gregs[REG_RIP]); // NOLINT(performance-no-int-to-ptr)
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, place, ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction, operands.data())))
        _exit(1);
    trace->instructions++;
    mix(static_cast<std::uint64_t>(context.gregs[REG_RIP]));
    if (instruction.mnemonic == ZYDIS_MNEMONIC_NOP) return;
    const bool divides = instruction.mnemonic == ZYDIS_MNEMONIC_DIV || instruction.mnemonic == ZYDIS_MNEMONIC_IDIV;
    for (const ZydisDecodedOperand& operand : std::span(operands).first(instruction.operand_count)) {
        if (divides && operand.type == ZYDIS_OPERAND_TYPE_REGISTER) mix(value_of(operand.reg.value, context));
        if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN) continue;
        trace->has_gather = trace->has_gather || operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB;
        mix(value_of(operand.mem.base, context) + operand.mem.scale * value_of(operand.mem.index, context));
        if (instruction.avx.mask.reg > ZYDIS_REGISTER_K0) mix(mask_of(instruction.avx.mask.reg, context));
    }
}

[[noreturn]] void trace_and_exit(Trace& result, const std::function<void()>& run) noexcept {
    unsigned unused = 0;
    __cpuid_count(0xd, 5, unused, mask_registers_at, unused, unused);
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    struct sigaction action {};
    action.sa_sigaction = on_trap;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGTRAP, &action, nullptr);
    trace = &result;
    is_tracing = 1;
    __asm__ volatile("int3" ::: "memory");
    run();
    is_tracing = 0;
    _exit(0);
}

} // namespace

std::pair<Trace, Trace> trace_both(const std::function<void(bool)>& prepare, const std::function<void()>& run) {
    using Both = std::array<Trace, 2>;
    void* shared = mmap(nullptr, sizeof(Both), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) throw std::bad_alloc();
    const ScopeExit release([&] { munmap(shared, sizeof(Both)); });
    Both& traces = *new (shared) Both();
    for (Trace& one : traces) {
        if (fork() != 0) continue;
        prepare(&one == &traces.back());
        trace_and_exit(one, run);
    }
    for (std::size_t left = traces.size(); left > 0; left--) {
        if (int status = 0; wait(&status) < 0 || status != 0) throw std::runtime_error("a trace did not reach its end");
    }
    return {traces.front(), traces.back()};
}

} // namespace clhsm::test
