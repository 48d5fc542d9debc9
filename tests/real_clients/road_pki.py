"""IEEE 1609.2 certificates and messages from pycrate and cryptography, sharing no code with clhsm."""
import hashlib
import random
import re

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from pycrate_asn1dir.ITS_IEEE1609_2 import Ieee1609Dot2 as Dot2

CURVES = {"NistP256": ec.SECP256R1(), "BrainpoolP256r1": ec.BrainpoolP256R1(), "BrainpoolP384r1": ec.BrainpoolP384R1()}
ORDERS = {name: curve.group_order for name, curve in CURVES.items()}
AT = "2024-01-01T00:00:00Z"
NOW = 631152000 + 5  # seconds since 2004, five of them leap seconds
HERE = {"latitude": 423314000, "longitude": -830458000}
rng = random.Random(1)
nested = {}
extensions = {}  # for the contents of certificates, since pycrate's module is from before they had any


def encode(kind, value):
    kind.set_val(value)
    encoded = kind.to_coer()
    for plain, extended in extensions.items():
        encoded = encoded.replace(plain, extended)
    for mark in re.findall(rb"\x03\x80\x10(nested \d{9})", encoded):
        encoded = encoded.replace(b"\x03\x80\x10" + mark, nested[mark])
    return encoded


def hash_for(size, data):
    return (hashlib.sha256 if size == 32 else hashlib.sha384)(data).digest()


def algorithm_for(size):
    return ec.ECDSA(utils.Prehashed(hashes.SHA256() if size == 32 else hashes.SHA384()))


class Point:
    """Sent in any form, and hashed in the canonical one."""

    def __init__(self, x, y, size, is_r=False):
        x, y = x.to_bytes(size, "big"), y.to_bytes(size, "big")
        compressed = (f"compressed-y-{y[-1] & 1}", x)
        self.canonical = ("x-only", x) if is_r else compressed
        self.sent = rng.choice([self.canonical, compressed, (f"uncompressedP{8 * size}", {"x": x, "y": y})])


class Nested:
    """pycrate mixes up a SignedData with one inside it, so the inner one is encoded apart and put in afterwards."""

    def __init__(self, content):
        for form in ("canonical", "sent"):
            mark = b"nested %09d" % len(nested)
            nested[mark] = encode(Dot2.Ieee1609Dot2Data, in_form({"protocolVersion": 3, "content": content}, form))
            setattr(self, form, ("unsecuredData", mark))


def in_form(value, form):
    if isinstance(value, (Point, Nested)):
        return getattr(value, form)
    if isinstance(value, dict):
        return {name: in_form(part, form) for name, part in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(in_form(part, form) for part in value)
    return value


def canonical(kind, value):
    return encode(kind, in_form(value, "canonical"))


def as_sent(kind, value):
    return encode(kind, in_form(value, "sent"))


def public_point(key):
    numbers = key.public_key().public_numbers()
    return Point(numbers.x, numbers.y, key.key_size // 8)


def group(subjects=("all", 0), **more):
    return {"subjectPermissions": subjects, **more}


class Holder:
    def __init__(self, issuer=None, curve="NistP256", implicit=False, start=NOW - 3600, hours=2, extension=b"",
                 **fields):
        self.curve, self.size = curve, CURVES[curve].key_size // 8
        self.key = ec.generate_private_key(CURVES[curve])
        point = public_point(self.key)
        if "certIssuePermissions" not in fields:
            fields.setdefault("appPermissions", [{"psid": 36}])
        contents = {
            "id": ("none", 0), "cracaId": bytes(3), "crlSeries": 0,
            "validityPeriod": {"start": start, "duration": ("hours", hours)},
            "verifyKeyIndicator":
                ("reconstructionValue", point) if implicit else ("verificationKey", ("ecdsa" + curve, point)),
            **fields}
        if extension:
            point.sent = point.canonical
            plain = canonical(Dot2.ToBeSignedCertificate, contents)
            extensions[plain] = bytes([plain[0] | 0x80]) + plain[1:] + extension
        signer = issuer or self
        name = f"sha{8 * signer.size}"
        self.certificate = {
            "version": 3, "type": "implicit" if implicit else "explicit", "toBeSigned": contents,
            "issuer": (name + "AndDigest", issuer.id()) if issuer else ("self", name)}
        digest = signer.digest(canonical(Dot2.ToBeSignedCertificate, contents), is_own=not issuer)
        if implicit:
            own, issuers = (key.private_numbers().private_value for key in (self.key, issuer.key))
            self.e = int.from_bytes(digest, "big")
            self.key = ec.derive_private_key((self.e * own + issuers) % ORDERS[curve], CURVES[curve])
        else:
            self.certificate["signature"] = signer.sign(digest)

    def id(self):
        return hash_for(self.size, canonical(Dot2.Certificate, self.certificate))[-8:]

    def encoded(self):
        return as_sent(Dot2.Certificate, self.certificate)

    def digest(self, data, is_own=False):
        signer = b"" if is_own else canonical(Dot2.Certificate, self.certificate)
        return hash_for(self.size, hash_for(self.size, data) + hash_for(self.size, signer))

    def sign(self, digest):
        r, s = utils.decode_dss_signature(self.key.sign(digest, algorithm_for(self.size)))
        # No verifier may depend on the y that comes with r.
        value = {"rSig": Point(r, rng.getrandbits(200), self.size, is_r=True), "sSig": s.to_bytes(self.size, "big")}
        return (f"ecdsa{self.curve}Signature", value)

    def signed(self, content=("unsecuredData", b"hello"), chain=(), by_digest=False, **header):
        content = Nested(content) if content[0] == "signedData" else content
        header = {"psid": 36, "generationTime": NOW * 10**6, **header}
        data = {"payload": {"data": {"protocolVersion": 3, "content": content}},
                "headerInfo": {name: value for name, value in header.items() if value is not None}}
        certificates = [holder.certificate for holder in (self, *chain)]
        return ("signedData", {
            "hashId": f"sha{8 * self.size}", "tbsData": data,
            "signer": ("digest", self.id()) if by_digest else ("certificate", certificates),
            "signature": self.sign(self.digest(canonical(Dot2.ToBeSignedData, data)))})

    def message(self, *arguments, **named):
        return as_sent(Dot2.Ieee1609Dot2Data, {"protocolVersion": 3, "content": self.signed(*arguments, **named)})


def some(options):
    return {name: value for name, value in options.items() if rng.random() < 0.5}


def location():
    return {"latitude": rng.randint(-900000000, 0), "longitude": rng.randint(-1799999999, 1800000000)}


def encryption_key():
    point = public_point(ec.generate_private_key(ec.SECP256R1()))
    return {"supportedSymmAlg": "aes128Ccm", "publicKey": ("eciesNistP256", point)}


def random_certificate_fields():
    linkage = {"iCert": 7, "linkage-value": bytes(9),
               **some({"group-linkage-value": {"jValue": bytes(4), "value": bytes(9)}})}
    countries = [("countryOnly", 276), ("countryAndRegions", {"countryOnly": 840, "regions": [1, 2]}),
                 ("countryAndSubregions", {"country": 840, "regionAndSubregions": [{"region": 6, "subregions": [1]}]})]
    ranges = [{"psid": 1}, {"psid": 2, "sspRange": ("opaque", [b"", b"ab"])}, {"psid": 3, "sspRange": ("all", 0)},
              {"psid": 4, "sspRange": ("bitmapSspRange", {"sspValue": b"\1", "sspBitmask": b"\xff"})}]
    return some({
        "id": rng.choice([("linkageData", linkage), ("name", "n" * rng.randint(0, 200)), ("binaryId", b"id")]),
        "region": rng.choice([("circularRegion", {"center": HERE, "radius": 9}),
                              ("rectangularRegion", [{"northWest": HERE, "southEast": location()}] * 2),
                              ("polygonalRegion", [HERE, location(), location()]), ("identifiedRegion", countries)]),
        "assuranceLevel": b"\xe0",
        "certRequestPermissions": [group(("explicit", ranges), chainLengthRange=-1, eeType=(0x40, 8)), group()],
        "canRequestRollover": 0, "encryptionKey": encryption_key()})


def random_header_fields(authority):
    return some({
        "expiryTime": (NOW + 1) * 10**6, "generationLocation": {**HERE, "elevation": 4096},
        "p2pcdLearningRequest": b"abc", "missingCrlIdentifier": {"cracaId": b"def", "crlSeries": 1},
        "encryptionKey": rng.choice([("public", encryption_key()), ("symmetric", ("aes128Ccm", bytes(16)))]),
        "inlineP2pcdRequest": [b"ghi", b"jkl"],
        # After the extension marker nothing is made canonical.
        "requestedCertificate": in_form(authority.certificate, "sent")})


def encrypted_content():
    ciphertext = ("aes128ccm", {"nonce": bytes(12), "ccmCiphertext": bytes(40)})
    key = ("eciesNistP256", {"v": ("compressed-y-1", bytes(32)), "c": bytes(16), "t": bytes(16)})
    recipients = [("pskRecipInfo", bytes(8)), ("symmRecipInfo", {"recipientId": bytes(8), "encKey": ciphertext}),
                  ("certRecipInfo", {"recipientId": bytes(8), "encKey": key})]
    return ("encryptedData", {"recipients": recipients, "ciphertext": ciphertext})
