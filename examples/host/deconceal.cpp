// The host library alone, with no PKCS#11 and no store: the example of TS 33.501 annex C.4.3, as a batch.
#include <host/engine.h>
#include <host/operations/suci.h>
#include <support/text.h>

#include <iostream>

using namespace clhsm;
using namespace clhsm::host;

int main() try {
    const SuciDecrypt decrypt(
        EcKey::from_private(Curve::x25519, hex("c53c22208b61860b06c62e5406a7b330c2b577aa5558981510d128247d38bd1d")));
    const Bytes suci =
        hex("b2e92f836055a255837debf850b528997ce0201cb82adfe4be1f587d07d8457dcb02352410cddd9e730ef3fa87");

    constexpr std::size_t count = 1000;
    constexpr std::size_t msin_size = 5;
    Bytes msins(count * msin_size);
    std::vector<std::uint32_t> statuses(count);
    Engine engine(Settings::from_environment());
    engine.run({&decrypt, count, {InputColumn::repeating(suci)}, {{msins, msin_size}}, statuses.data()});

    std::cout << std::count(statuses.begin(), statuses.end(), static_cast<std::uint32_t>(Status::ok)) << " times "
              << to_hex(ByteView(msins).last(msin_size)) << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
