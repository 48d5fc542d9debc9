"""A phone and its SIM, on Osmocom's Milenage and Python's HMAC. None of it is clhsm's."""
import ctypes
import ctypes.util
import hmac
import os

NETWORK = "5G:mnc001.mcc001.3gppnetwork.org"
PLMN = bytes.fromhex("00f110")
OSMOCOM = ctypes.util.find_library("osmogsm")


def derive(key, code, *parameters):
    message = bytes([code]) + b"".join(one + len(one).to_bytes(2, "big") for one in parameters)
    return hmac.digest(key, message, "sha256")


class OutOfStep(Exception):
    """Its argument is AUTS."""


class Sim:
    def __init__(self, number, op=None):
        self.library = ctypes.CDLL(OSMOCOM)
        self.imsi = f"00101{number:010}"
        self.ki, self.op, self.opc = os.urandom(16), op, os.urandom(16)
        if op:
            opc = ctypes.create_string_buffer(16)
            self.library.milenage_opc_gen(opc, self.ki, op)
            self.opc = opc.raw
        self.sqn = 0

    def secrets(self):
        return [one for one in (self.ki, self.op, self.opc) if one]

    def challenge(self, rand, autn):
        """Returns RES, and CK and IK together."""
        ik, ck, res, auts, ak = (ctypes.create_string_buffer(size) for size in (16, 16, 8, 14, 6))
        verdict = self.library.milenage_check(self.opc, self.ki, self.sqn.to_bytes(6, "big"), rand, autn, ik, ck, res,
                                              ctypes.byref(ctypes.c_size_t()), auts)
        if verdict == -2:
            raise OutOfStep(auts.raw)
        assert verdict == 0, f"the SIM {self.imsi} refuses the MAC in AUTN"
        self.library.milenage_f2345(self.opc, self.ki, rand, None, None, None, ak, None)
        self.sqn = int.from_bytes(autn[:6], "big") ^ int.from_bytes(ak.raw, "big")
        return res.raw, ck.raw + ik.raw

    def answer_5g(self, rand, autn):
        """Returns RES* and K_SEAF."""
        res, key = self.challenge(rand, autn)
        name = NETWORK.encode()
        return derive(key, 0x6b, name, rand, res)[16:], derive(derive(key, 0x6a, name, autn[:6]), 0x6c, name)

    def answer_eps(self, rand, autn):
        """Returns RES and K_ASME."""
        res, key = self.challenge(rand, autn)
        kasme = ctypes.create_string_buffer(32)
        self.library.osmo_kdf_kasme(key[:16], key[16:], PLMN, autn[:6], bytes(6), kasme)
        return res, kasme.raw
