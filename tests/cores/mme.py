"""As much of an MME as asks an HSS for vectors: Diameter (RFC 6733) on TCP, and S6a's AIR (TS 29.272)."""
import socket
import struct

from sim import PLMN

TGPP, S6A = 10415, 16777251
GROUPED = {297, 1413, 1414}  # Experimental-Result, Authentication-Info, E-UTRAN-Vector
RESULT, EXPERIMENTAL_RESULT, RAND, XRES, AUTN, KASME = 268, 298, 1447, 1448, 1449, 1450


def avp(code, value, vendor=None):
    value = struct.pack(">I", value) if isinstance(value, int) else value.encode() if isinstance(value, str) else value
    body = (struct.pack(">I", vendor) if vendor else b"") + value
    return struct.pack(">II", code, (0xc0 if vendor else 0x40) << 24 | 8 + len(body)) + body + bytes(-len(body) % 4)


def values_in(data):
    found = {}
    while data:
        code, word = struct.unpack_from(">II", data)
        size = word & 0xffffff
        value = data[12 if word >> 31 else 8:size]
        found.update(values_in(value) if code in GROUPED else {code: value})
        data = data[size + -size % 4:]
    return found


class Mme:
    def __init__(self, port):
        self.stream = socket.create_connection(("127.0.0.1", port), timeout=60).makefile("rwb")
        self.sent = 0
        self.origin = avp(264, "mme.localdomain") + avp(296, "localdomain")
        answer = self.ask(257, 0, 0x80, self.origin + avp(257, bytes([0, 1, 127, 0, 0, 1])) + avp(266, 0)
                          + avp(269, "trial") + avp(260, avp(266, TGPP) + avp(258, S6A)))
        assert answer[RESULT] == struct.pack(">I", 2001)

    def ask(self, command, application, flags, body):
        self.sent += 1
        self.stream.write(struct.pack(">5I", 1 << 24 | 20 + len(body), flags << 24 | command, application, self.sent,
                                      self.sent) + body)
        self.stream.flush()
        size = int.from_bytes(self.stream.read(4)[1:], "big")
        return values_in(self.stream.read(size - 4)[16:])

    def vector_for(self, sim, resynchronisation=None):
        """Returns the result's code, and the answer."""
        wanted = avp(1410, 1, TGPP) + (avp(1411, resynchronisation, TGPP) if resynchronisation else b"")
        answer = self.ask(318, S6A, 0xc0, avp(263, f"mme.localdomain;{self.sent}") + avp(277, 1) + self.origin
                          + avp(283, "localdomain") + avp(1, sim.imsi) + avp(1408, wanted, TGPP)
                          + avp(1407, PLMN, TGPP))
        return int.from_bytes(answer.get(RESULT) or answer[EXPERIMENTAL_RESULT], "big"), answer
