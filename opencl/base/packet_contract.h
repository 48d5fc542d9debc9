// What the packet kernels and their host must agree on. Both languages include this file.
#ifndef CLHSM_OPENCL_BASE_PACKET_CONTRACT_H
#define CLHSM_OPENCL_BASE_PACKET_CONTRACT_H

// One packet's work for one kernel. All of it is public. Places are bytes from the start of the kernel's memory.
typedef struct {
    unsigned int from;   // any alignment; whole words around the input are read
    unsigned int bits;   // of input, beyond which it counts as zeros
    unsigned int to;     // a multiple of 16; whole blocks of 16 bytes are written
    unsigned int size;   // of output
    unsigned int header; // bytes before `from` that a cipher copies to before `to`
    unsigned int key;    // in words from the start of the keys
    unsigned int iv[4];  // sixteen bytes, as the algorithm's standard orders them
} PacketOrder;

// The bytes that one worker does at a time. A packet's other workers can do other such parts beside it.
#define CLHSM_AES_PART 32
#define CLHSM_KUZNYECHIK_PART 512
#define CLHSM_SIMON_PART 256

// A kernel's `variant`. For AES it is the number of rounds.
#define CLHSM_ZUC_128 0
#define CLHSM_ZUC_256 1
#define CLHSM_SIMON_ENCRYPT 0
#define CLHSM_SIMON_DECRYPT 1

#define CLHSM_KUZNYECHIK_KEY_BYTES 160

#endif
