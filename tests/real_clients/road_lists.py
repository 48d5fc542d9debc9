"""Trust lists, CRLs and certificate responses, encoded by pycrate and sharing no code with clhsm.

pycrate has no modules for them, so they are declared here. A certificate or a message within one is a Part, which is
encoded apart and put in afterwards.
"""
import hashlib
import hmac
import importlib
import os
import sys

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from cryptography.hazmat.primitives.kdf.x963kdf import X963KDF
from pycrate_asn1c import asnproc

import road_pki as pki
from road_pki import NOW, Dot2

SCHEMA = """Lists DEFINITIONS AUTOMATIC TAGS ::= BEGIN
Part ::= OCTET STRING (SIZE(16))
Parts ::= SEQUENCE OF Part
U8 ::= INTEGER (0..255)
U16 ::= INTEGER (0..65535)
U32 ::= INTEGER (0..4294967295)
Id8 ::= OCTET STRING (SIZE(8))
Seed ::= OCTET STRING (SIZE(16))

Etsi ::= SEQUENCE {version U8, content CHOICE {a NULL, b NULL, c NULL, d NULL, crl EtsiCrl, tlm Ctl, rca Ctl, ...}}
EtsiCrl ::= SEQUENCE {version INTEGER, thisUpdate U32, nextUpdate U32, entries SEQUENCE OF Id8, ...}
Ctl ::= SEQUENCE {version INTEGER, nextUpdate U32, isFull BOOLEAN, sequence U8, commands SEQUENCE OF Command, ...}
Command ::= CHOICE {add Entry, delete CHOICE {cert Id8, dc IA5String, ...}, ...}
Entry ::= CHOICE {
    rca SEQUENCE {cert Part, link Part OPTIONAL},
    ea SEQUENCE {cert Part, url IA5String, itsUrl IA5String OPTIONAL},
    aa SEQUENCE {cert Part, url IA5String},
    dc SEQUENCE {url IA5String, certs SEQUENCE OF Id8},
    tlm SEQUENCE {cert Part, link Part OPTIONAL, url IA5String}, ...}

Crl ::= SEQUENCE {version U8, series U16, craca Id8, issued U32, next U32, priority SEQUENCE {level U8 OPTIONAL, ...},
    body CHOICE {fullHash Hashes, deltaHash Hashes, fullLinked Linked, deltaLinked Linked, ..., fullWithAlg WithAlg}}
Crl2016 ::= SEQUENCE {version U8, series U16, craca Id8, issued U32, next U32,
    priority SEQUENCE {level U8 OPTIONAL, ...},
    body CHOICE {fullHash SEQUENCE {serial U32, entries SEQUENCE OF Hash2016, ...}, ...}}
Hash2016 ::= SEQUENCE {id OCTET STRING (SIZE(10)), expiry U32}
Hashes ::= SEQUENCE {serial U32, entries SEQUENCE OF SEQUENCE {id OCTET STRING (SIZE(10)), expiry U32, ...}, ...}
Linked ::= SEQUENCE {iRev U16, index U8, individual JGroups OPTIONAL, groups Groups OPTIONAL, ...,
    singleGroups SingleGroups OPTIONAL}
WithAlg ::= SEQUENCE {iRev U16, index U8, individual JGroups OPTIONAL, groups Groups OPTIONAL,
    singleGroups SingleGroups OPTIONAL, ...}
JGroups ::= SEQUENCE OF SEQUENCE {jMax U8, contents SEQUENCE OF LaGroup, ...}
LaGroup ::= SEQUENCE {la1 U16, la2 U16, contents SEQUENCE OF IGroup, ...}
IGroup ::= SEQUENCE {iMax U16, contents SEQUENCE OF SEQUENCE {seed1 Seed, seed2 Seed, ...}, ...,
    singles SEQUENCE OF Seed OPTIONAL}
Groups ::= SEQUENCE OF SEQUENCE {iMax U16, la1 U16, seed1 Seed, la2 U16, seed2 Seed, ...}
SingleGroups ::= SEQUENCE OF SEQUENCE {iMax U16, la U16, seed Seed}

Hash32s ::= SEQUENCE OF OCTET STRING (SIZE(32))
Hash48s ::= SEQUENCE OF OCTET STRING (SIZE(48))
IeeeCtl ::= SEQUENCE {type U8, series Id8, sequence U16, effective U32, electors Hash48s, formerElectors Hash48s,
    roots Hash32s, formerRoots Hash32s, ..., quorum INTEGER OPTIONAL}
Scms ::= SEQUENCE {version U8, content CHOICE {
    acaEe CHOICE {response SEQUENCE {version U8, time U32, cert Part, key OCTET STRING (SIZE(32)) OPTIONAL, ...}, ...},
    b NULL, c NULL, d NULL,
    cert CHOICE {
        crls SEQUENCE {crls Parts, home Part, ...},
        chain SEQUENCE {home Part, others Parts, ...},
        ctl SEQUENCE {type U8, contents OCTET STRING, unsigned OCTET STRING, signatures Parts},
        vote SEQUENCE {series Id8, type U8, sequence U16, hash OCTET STRING (SIZE(48))}, ...}, ...}}

Ballots ::= SEQUENCE OF SEQUENCE {cert Part, endorsements Parts, ...}
CampFile ::= SEQUENCE {version U8, content CHOICE {chain CHOICE {global NULL, local SEQUENCE {
    version SEQUENCE {gccf U16, lccf U16, host UTF8String},
    required SEQUENCE {roots Ballots, electors Ballots, ma Part, certs Parts, ...}, optional Parts, ...}, ...}, ...}}
CampCrls ::= SEQUENCE {crls Parts, roots Ballots, electors Ballots, ...}
Answer ::= SEQUENCE {version U8, content CHOICE {certs Parts, ...}}
END"""

asnproc.compile_text(SCHEMA)
asnproc.generate_modules(asnproc.PycrateGenerator, "compiled_lists.py")
sys.path.insert(0, os.getcwd())
Lists = importlib.import_module("compiled_lists").Lists
parts = {}


def part(value):
    mark = b"part %011d" % len(parts)
    parts[mark] = value if isinstance(value, bytes) else value.encoded()
    return mark


def encode(kind, value):
    kind.set_val(value)
    encoded = kind.to_coer()
    for mark, contents in parts.items():
        encoded = encoded.replace(mark, contents)
    return encoded


def unsecured(data):
    return pki.encode(Dot2.Ieee1609Dot2Data, {"protocolVersion": 3, "content": ("unsecuredData", data)})


def hash_of(holder):
    return pki.hash_for(holder.size, pki.canonical(Dot2.Certificate, holder.certificate))


def entry(kind, holder):
    return ("add", (kind, {"cert": part(holder), **({} if kind == "rca" else {"url": "http://pki.invalid/"})}))


def ctl(signer, kind, sequence, commands, is_full=True, age=100, due=NOW + 100, **named):
    contents = {"version": 1, "nextUpdate": due, "isFull": is_full, "sequence": sequence, "commands": commands}
    payload = encode(Lists.Etsi, {"version": 1, "content": (kind, contents)})
    return signer.message(("unsecuredData", payload), psid=624, generationTime=(NOW - age) * 10**6, **named)


def etsi_crl(signer, revoked, age=100, due=NOW + 100, **named):
    contents = {"version": 1, "thisUpdate": NOW - age, "nextUpdate": due, "entries": [one.id() for one in revoked]}
    payload = encode(Lists.Etsi, {"version": 1, "content": ("crl", contents)})
    return signer.message(("unsecuredData", payload), psid=622, **named)


def crl(signer, craca, body, series=1, age=100, due=NOW + 100, kind=None, **named):
    payload = encode(kind or Lists.Crl, {"version": 1, "series": series, "craca": craca.id(), "issued": NOW - age,
                                         "next": due, "priority": pki.some({"level": 3}), "body": body})
    return signer.message(("unsecuredData", payload), psid=256, generationTime=None, **named)


def hashes_of(holders, serial=0):
    return {"serial": serial, "entries": [{"id": hash_of(one)[-10:], "expiry": NOW + 9999} for one in holders]}


def individual(*seeds, j_max=20, i_max=999, singles=None):
    group = {"iMax": i_max, "contents": [{"seed1": one, "seed2": two} for one, two in seeds]}
    if singles:
        group["singles"] = singles
    return [{"jMax": j_max, "contents": [{"la1": 1, "la2": 2, "contents": [group]}]}]


def davies_meyer(key, block):
    return bytes(a ^ b for a, b in zip(block, Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(block)))


def linkage_value(seeds, steps, j, is_low_order=False):
    value = 0
    for authority, seed in enumerate(seeds, 1):
        name = authority.to_bytes(2, "big")
        for _ in range(steps):
            digest = hashlib.sha256(name + seed + bytes(14)).digest()
            seed = digest[16:] if is_low_order else digest[:16]
        number = name + j.to_bytes(4, "big")
        whole = davies_meyer(seed, bytes(10) + number if is_low_order else number + bytes(10))
        value ^= int.from_bytes(whole[-9:] if is_low_order else whole[:9], "big")
    return value.to_bytes(9, "big")


def management(kind, value):
    return encode(Lists.Scms, {"version": 2, "content": ("cert", (kind, value))})


def elector_list(voters, electors, roots, sequence=0, removed=(), effective=NOW - 100, **more):
    series = bytes.fromhex("0348000000000000")
    contents = encode(Lists.IeeeCtl, {
        "type": 1, "series": series, "sequence": sequence, "effective": effective, "formerElectors": [],
        "electors": [hash_of(one) for one in electors], "roots": [hash_of(one)[-32:] for one in roots],
        "formerRoots": [hash_of(one)[-32:] for one in removed], **more})
    vote = management("vote", {"series": series, "type": 1, "sequence": sequence, "hash": pki.hash_for(48, contents)})
    votes = [part(one.message(("unsecuredData", vote), psid=35, generationTime=None)) for one in voters]
    unsigned = encode(Lists.Parts, [part(one) for one in (*roots, *removed)])
    return unsecured(management("ctl", {"type": 1, "contents": contents, "unsigned": unsigned, "signatures": votes}))


def chain_file(home, others):
    return unsecured(management("chain", {"home": part(home), "others": [part(one) for one in others]}))


def composite_crl(crls, home):
    return unsecured(management("crls", {"crls": [part(one) for one in crls], "home": part(home)}))


def ballot(holder):
    return {"cert": part(holder), "endorsements": [part(holder.message(psid=35))]}


def camp_chain_file(root, first, *others):
    store = {"roots": [ballot(root)], "electors": [], "ma": part(first), "certs": [part(one) for one in others]}
    local = {"version": {"gccf": 1, "lccf": 2, "host": "ra.invalid"}, "required": store, "optional": []}
    return encode(Lists.CampFile, {"version": 1, "content": ("chain", ("local", local))})


def camp_crls(crls, roots=()):
    return encode(Lists.CampCrls,
                  {"crls": [part(one) for one in crls], "roots": [ballot(one) for one in roots], "electors": []})


def answer(*holders):
    return encode(Lists.Answer, {"version": 1, "content": ("certs", [part(one) for one in holders])})


def cocoon(caterpillar, expansion, i, j, is_for_encryption=False):
    x = (0xffffffff * is_for_encryption << 96) + (i << 64) + (j << 32)
    offset = b"".join(davies_meyer(expansion, (x + step).to_bytes(16, "big")) for step in (1, 2, 3))
    return (caterpillar + int.from_bytes(offset, "big")) % pki.ORDERS["NistP256"]


def encrypted_to(scalar, plaintext):
    ephemeral, key, nonce = ec.generate_private_key(ec.SECP256R1()), os.urandom(16), os.urandom(12)
    shared = ephemeral.exchange(ec.ECDH(), ec.derive_private_key(scalar, ec.SECP256R1()).public_key())
    keys = X963KDF(hashes.SHA256(), 48, hashlib.sha256().digest()).derive(shared)
    wrapped = bytes(a ^ b for a, b in zip(key, keys))
    ecies = {"v": pki.public_point(ephemeral), "c": wrapped, "t": hmac.digest(keys[16:], wrapped, "sha256")[:16]}
    return pki.as_sent(Dot2.Ieee1609Dot2Data, {"protocolVersion": 3, "content": ("encryptedData", {
        "recipients": [("rekRecipInfo", {"recipientId": bytes(8), "encKey": ("eciesNistP256", ecies)})],
        "ciphertext": ("aes128ccm", {"nonce": nonce, "ccmCiphertext": AESCCM(key).encrypt(nonce, plaintext, None)})})})


def scms_response(holder, reconstruction):
    response = {"version": 2, "time": NOW, "cert": part(holder), "key": reconstruction}
    return unsecured(encode(Lists.Scms, {"version": 2, "content": ("acaEe", ("response", response))}))
