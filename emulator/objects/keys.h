// Between key material and the attributes that hold it.
#pragma once

#include "emulator/objects/attributes.h"
#include "host/crypto/modular_keys.h"

namespace clhsm::emulator {

constexpr std::size_t min_modulus_bits = 512;
constexpr std::size_t max_modulus_bits = 8192;
constexpr std::size_t max_secret_key_size = 1024;

// Throws CKR_KEY_SIZE_RANGE.
std::size_t checked_modulus_bits(std::size_t bits);

// A public or private key. One on a curve is an EcKey.
host::KeyPointer read_key(const Attributes& object);
// The views are into the object.
host::ModularGroup group_of(const Attributes& object);

// Sets the attributes of an object that hold this key or group, as far as the object's class has them.
void write_key(Attributes& object, const host::Key& key);

// Sets the value, its length and its check value. The length must suit the CKA_KEY_TYPE.
void write_secret_key(Attributes& object, ByteView value);
// The one length that a key type has, if it has only one.
std::optional<std::size_t> fixed_size_of(CK_KEY_TYPE type);
bool is_valid_secret_size(CK_KEY_TYPE type, std::size_t size);
// Makes new material a key of this type: triple DES has odd parity in each byte.
void set_parity(CK_KEY_TYPE type, ByteSpan value);
bool is_generic_secret(CK_KEY_TYPE type);

// The object that C_CreateObject makes from a template.
Attributes import_object(const Attributes& requested);

} // namespace clhsm::emulator
