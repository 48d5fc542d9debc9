// The numbers that kernels and their host must agree on. Both languages include this file.
#ifndef CLHSM_OPENCL_BASE_CONTRACT_H
#define CLHSM_OPENCL_BASE_CONTRACT_H

// What a kernel says of an item. Success is not zero, so that memory nothing wrote never reads as success.
#define CLHSM_VERDICT_OK 0x600du
#define CLHSM_VERDICT_BAD_POINT 0xbad1u
#define CLHSM_VERDICT_BAD_MAC 0xbad2u
#define CLHSM_VERDICT_BAD_SIGNATURE 0xbad3u
#define CLHSM_VERDICT_BAD_KEY 0xbad4u
#define CLHSM_VERDICT_FAULT 0xfa17u   // a result has failed its own check, so the device has computed wrongly
#define CLHSM_VERDICT_PENDING 0x7e57u // the stages that repeat must run again

// Stages hand their results on through rows of 32-bit words, one word for each item in every row.
#define CLHSM_SCRATCH_ROWS 50
// A row is padded to a multiple of this many items, which every lane count divides.
#define CLHSM_ROW_ALIGNMENT 16

// A kernel that is built with IN_TEAMS gives each item so many work-items, in work-groups of this size.
#define CLHSM_TEAM_SIZE 8
#define CLHSM_TEAM_GROUP 32

#define CLHSM_KEY_WORDS 176

#define CLHSM_SUCI_TAG_BYTES 8

// Where each part of the key for authentication vectors starts, in words. Those from OP on are secret.
#define CLHSM_AKA_ROUNDS 0 // of the storage key's AES
#define CLHSM_AKA_IS_OPC 1
#define CLHSM_AKA_ITERATIONS 2
#define CLHSM_AKA_RES_SIZE 3
#define CLHSM_AKA_PREFIX_SIZE 4
#define CLHSM_AKA_AMF 5
// How a derivation's message starts: its function code, the network, and the network's length.
#define CLHSM_AKA_PREFIX 6
#define CLHSM_AKA_PREFIX_WORDS 16
#define CLHSM_AKA_OP 22
#define CLHSM_AKA_C 30
#define CLHSM_AKA_R 50
#define CLHSM_AKA_ROUND_KEYS 56 // as cipher/aes_unwrap.h takes them
// The forms of a vector.
#define CLHSM_AKA_LUNA 0u
#define CLHSM_AKA_5G 1u
#define CLHSM_AKA_ONE_KEY 2u

// The tables of P-256's generator: entry e of window w holds (2 e + 1) * 2^(bits * w) * G, as sixteen words (x, then y,
// least significant word first, each times 2^255 modulo p). A window has 2^(bits - 1) entries.
#define CLHSM_VERIFYING_WINDOW_BITS 9
#define CLHSM_SIGNING_WINDOW_BITS 6
#define CLHSM_WINDOWS(bits) (255 / (bits) + 1)
#define CLHSM_STORED_SCALE_BITS 255

// The signing key is d, and from this word on d again, with its bits flipped.
#define CLHSM_SIGNING_KEY_COMPLEMENT 8
// The bits of a signing stage's variant.
#define CLHSM_SIGNING_HASHES 1u
#define CLHSM_SIGNING_CHECKS 2u

// The table of a public key Q. Tooth t of block b is 2^((b * teeth + t) * spacing) * Q. Entry e of a block is the sum
// of its teeth, where the top one is positive, and tooth t is if bit t of e is set. An entry is x and then y, scaled
// as above, in 32 big-endian bytes each. The teeth must cover 256 bits.
#define CLHSM_COMB_BLOCKS 2
#define CLHSM_COMB_TEETH 6
#define CLHSM_COMB_SPACING 22
#define CLHSM_COMB_ENTRIES (1 << (CLHSM_COMB_TEETH - 1))

#endif
