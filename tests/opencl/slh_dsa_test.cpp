#include "host/operations/slh_dsa.h"
#include "host/operations/slh_dsa_examples.h"
#include "tests/opencl/cases.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"

namespace clhsm::test {

// The tests of real clients give this key's signatures to OpenSSL, and another signer's to these kernels.
TEST_CASE("SLH-DSA verifies messages of any lengths side by side, and every part of a signature", "[lattice]") {
    reference::Random random = seeded(205);
    for (const host::ParameterSet* set : {&host::slh_dsa_128s, &host::slh_dsa_128f}) {
        const host::ThrowawaySlhDsaKey key(*set, reference::random_bytes(random, 16));
        std::vector<host::Example> examples;
        // SHA-256's padding needs another block after 7 bytes of M', and after 71.
        for (const std::size_t size : {0U, 7U, 8U, 15U, 16U, 17U, 71U, 72U, 65536U}) {
            const Bytes whole = reference::random_bytes(random, size);
            examples.push_back({{key.sign({}, whole), to_bytes(ByteView(whole).first(size / 3)),
                                 to_bytes(ByteView(whole).subspan(size / 3))}});
        }
        const Bytes good = examples.front().inputs.front();
        for (std::size_t part = 0; part < 12; part++) {
            Bytes changed = good;
            changed[part * (good.size() - 1) / 11] ^= static_cast<std::uint8_t>(1U << part % 8);
            examples.push_back({{changed, {}, {}}, host::Status::bad_signature});
        }
        examples.push_back({{Bytes(good.size() - 1), {}, {}}, host::Status::bad_signature_length});
        examples.push_back({{good, {}, Bytes(host::max_item_bytes + 1)}, host::Status::bad_length});
        check_everywhere(host::SlhDsaVerify(host::PostQuantumKey::from_public(*set, key.public_value())), examples);
    }
}

} // namespace clhsm::test
