"""The quantum-safe SUCIs as the manual gives them, and the self-test's digests, on others' ML-KEM and ML-DSA."""

import hashlib
import hmac

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from dilithium_py.ml_dsa import ML_DSA_44, ML_DSA_65, ML_DSA_87
from kyber_py.ml_kem import ML_KEM_512, ML_KEM_768, ML_KEM_1024

KEMS = {512: ML_KEM_512, 768: ML_KEM_768, 1024: ML_KEM_1024}
SIGNATURES = {44: ML_DSA_44, 65: ML_DSA_65, 87: ML_DSA_87}


def x25519(scalar, point=None):
    key = X25519PrivateKey.from_private_bytes(scalar)
    return key.exchange(X25519PublicKey.from_public_bytes(point)) if point else key.public_key().public_bytes_raw()


class HomeNetwork:
    """A seed of 64 bytes gives scheme C, and one of 32 scheme D."""

    def __init__(self, seed):
        self.is_hybrid = len(seed) == 32
        expanded = hashlib.shake_256(seed).digest(96) if self.is_hybrid else seed
        self.kem = ML_KEM_768 if self.is_hybrid else ML_KEM_1024
        self.ek, self.dk = self.kem.key_derive(expanded[:64])
        self.scalar = expanded[64:]
        self.point = x25519(self.scalar) if self.is_hybrid else b""
        self.public_key = self.ek + self.point

    def combine(self, secret, agreed, point):
        return hashlib.sha3_256(secret + agreed + point + self.point + bytes.fromhex("5c2e2f2f5e5c")).digest()

    def encapsulate(self, randomness):
        secret, ciphertext = self.kem._encaps_internal(self.ek, randomness[:32])
        if not self.is_hybrid:
            return secret, ciphertext
        point = x25519(randomness[32:])
        return self.combine(secret, x25519(randomness[32:], self.point), point), ciphertext + point

    def decapsulate(self, ciphertext):
        if not self.is_hybrid:
            return self.kem.decaps(self.dk, ciphertext)
        point = ciphertext[-32:]
        return self.combine(self.kem.decaps(self.dk, ciphertext[:-32]), x25519(self.scalar, point), point)

    def keys(self, secret, ciphertext):
        return hashlib.shake_256(b"SUCI\0\0\0" + bytes([12 + self.is_hybrid]) + secret + ciphertext).digest(80)

    @staticmethod
    def cipher(keys, data):
        low = int.from_bytes(keys[44:48], "big")
        blocks = b"".join(keys[32:44] + ((low + i) % 2**32).to_bytes(4, "big") for i in range(len(data) // 16 + 1))
        stream = Cipher(algorithms.AES(keys[:32]), modes.ECB()).encryptor().update(blocks)
        return bytes(a ^ b for a, b in zip(data, stream))

    def conceal(self, plaintext, randomness):
        secret, ciphertext = self.encapsulate(randomness)
        keys = self.keys(secret, ciphertext)
        concealed = self.cipher(keys, plaintext)
        return ciphertext + concealed + hmac.digest(keys[48:], concealed, "sha256")[:16]

    def open(self, output):
        size = 1120 if self.is_hybrid else 1568
        keys = self.keys(self.decapsulate(output[:size]), output[:size])
        is_right = hmac.digest(keys[48:], output[size:-16], "sha256")[:16] == output[-16:]
        return self.cipher(keys, output[size:-16]) if is_right else None


def counting(number, size):
    return bytes((37 * number + i) % 256 for i in range(size))


def damaged(number, data):
    at = len(data) - 1 if number == 2 else number * 101 % len(data)
    return data if number % 2 else data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]


def kem_examples(kem, number):
    ek, dk = kem.key_derive(counting(0, 64))
    secret, ciphertext = kem._encaps_internal(ek, counting(number, 32))
    received = damaged(number, ciphertext)
    return {"keygen": counting(number, 64) + b"".join(kem.key_derive(counting(number, 64))),
            "encaps": counting(number, 32) + ciphertext + secret,
            "decaps": received + kem.decaps(dk, received)}


def signature_examples(scheme, number):
    _, sk = scheme.key_derive(counting(0, 32))
    message = bytes(2) + counting(number, number * 69 % 400)
    signature = scheme._sign_internal(sk, message, counting(number, 32))
    return {"keygen": counting(number, 32) + b"".join(scheme.key_derive(counting(number, 32))),
            "sign": counting(number, 32) + message + signature,
            "verify": damaged(number, signature) + message + (b"" if number % 2 else b"refused")}


def suci_examples(seed_size, number):
    home = HomeNetwork(counting(0, seed_size))
    output = damaged(number, home.conceal(counting(number, number * 19 % 200), counting(number, 64)))
    return {"xwing" if home.is_hybrid else "mlkem1024": output + (home.open(output) or b"refused")}


def known_digests():
    """As host/lattice/examples.cpp makes them."""
    hashes = {}
    for prefix, make, subject in [*((f"mlkem{size}", kem_examples, kem) for size, kem in KEMS.items()),
                                  *((f"mldsa{size}", signature_examples, one) for size, one in SIGNATURES.items()),
                                  ("suci", suci_examples, 64), ("suci", suci_examples, 32)]:
        for number in range(1, 6):
            for job, example in make(subject, number).items():
                hashes.setdefault(f"{prefix}-{job}", hashlib.sha256()).update(example)
    return {name: one.hexdigest()[:16] for name, one in hashes.items()}
