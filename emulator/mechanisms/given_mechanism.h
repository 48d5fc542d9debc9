// A caller's mechanism, as a value that owns all that its parameters point to. The module makes one from its caller's
// pointers, and the server from a client's message. No other code follows a pointer in a mechanism.
#pragma once

#include "emulator/calls/dialect.h"
#include "support/bytes.h"

#include <bit>
#include <optional>

namespace clhsm::emulator {

constexpr std::size_t max_parameter_size = 65536;
// Of Luna's other numbers for mechanisms, those whose parameters hold pointers.
constexpr CK_MECHANISM_TYPE lunas_older_gcm = 0x8000011C;
constexpr CK_MECHANISM_TYPE lunas_older_gmac = 0x80000126;
constexpr CK_MECHANISM_TYPE lunas_older_eddsa = 0x80000C03;

// CK_EDDSA_PARAMS and CK_PKCS5_PBKD2_PARAMS2, which not every header has.
struct EddsaParameters {
    CK_BBOOL is_prehashed;
    CK_ULONG context_size;
    const CK_BYTE* context;
};
struct Pbkdf2Parameters {
    CK_ULONG salt_source;
    const void* salt;
    CK_ULONG salt_size;
    CK_ULONG iterations;
    CK_ULONG prf;
    const void* prf_data;
    CK_ULONG prf_data_size;
    const CK_UTF8CHAR* password;
    CK_ULONG password_size;
};

// Each pointer in it is 0 for NULL, or else 1 more than an offset into its memory.
class GivenMechanism {
public:
    // It judges nothing. What cannot be followed becomes NULL, for the mechanism to refuse.
    explicit GivenMechanism(const CK_MECHANISM& given, const Dialect& dialect = standard_dialect);
    // From a client, none of whose numbers is trusted.
    GivenMechanism(CK_MECHANISM_TYPE type, std::uintptr_t parameters, std::size_t size, ByteView memory,
                   const Dialect& dialect);

    CK_MECHANISM_TYPE type() const { return type_; }
    const Dialect& dialect() const { return *dialect_; }
    const void* parameters() const { return std::bit_cast<const void*>(parameters_); }
    std::size_t parameter_size() const { return size_; }
    // The bytes that one of its pointers leads to. Nothing if they lie outside its memory.
    std::optional<ByteView> follow(const void* pointer, std::size_t size) const;

    // These serve a client, and know only of a mechanism that was made from pointers.
    ByteView memory() const { return memory_; }
    // Where the parameters name objects.
    const std::vector<std::size_t>& handle_offsets() const { return handle_offsets_; }
    // The offset and the size of what is new at each call, such as an IV.
    std::pair<std::size_t, std::size_t> varying() const { return varying_; }
    bool names_keys_in_items() const;

private:
    CK_ULONG number_at(std::size_t offset) const;
    void put_number(std::size_t offset, CK_ULONG number);
    std::size_t take_pointee(std::size_t pointer_offset, std::size_t size_offset);
    void take_gcm(std::size_t start, std::size_t size);
    void take_subscriber(std::size_t handle_offset, std::size_t sqn_offset);
    void take_milenage();
    void take_pointees();

    CK_MECHANISM_TYPE type_;
    const Dialect* dialect_;
    std::uintptr_t parameters_ = 0;
    std::size_t size_;
    Secret memory_; // which may hold an operator's key
    std::vector<std::size_t> handle_offsets_;
    std::pair<std::size_t, std::size_t> varying_;
};

} // namespace clhsm::emulator
