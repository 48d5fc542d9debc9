"""De-conceals an IMSI under profile B, with the PIN from CLHSM_PIN. python-pkcs11 does not know profile A's key type.

    python decrypt.py /usr/lib/libclhsm.so core suci-0-274-012-678-2-2-039a...
"""
import os
import sys

import pkcs11

CKM_CLHSM_SUCI = int.__new__(pkcs11.Mechanism, 0x80434C01)  # the package takes no plain number


def main(module: str, label: str, suci: str) -> None:
    _, _, mcc, mnc, _, _, key_id, scheme_output = suci.split("-")
    with pkcs11.lib(module).get_token(token_label=label).open(user_pin=os.environ["CLHSM_PIN"]) as session:
        key = session.get_key(pkcs11.ObjectClass.PRIVATE_KEY, id=bytes([int(key_id)]))
        msin = key.decrypt(bytes.fromhex(scheme_output), mechanism=CKM_CLHSM_SUCI)
    # Two digits to a byte, the lower half first.
    print("imsi-" + mcc + mnc + "".join(f"{byte:02x}"[::-1] for byte in msin).rstrip("f"))


if __name__ == "__main__":
    main(*sys.argv[1:])
