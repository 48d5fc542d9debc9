#include "tests/support/token.h"

namespace clhsm::test {

// pyhsslms made this. The test of real clients has every other type of tree, and several levels.
TEST_CASE_METHOD(LoggedIn, "An HSS signature verifies, and none that is changed, cut or longer does", "[module]") {
    Bytes value =
        hex("000000010000000a00000008a396cc42519cd68513002248cfedf18f9d53ded55d69c1574c67c8069f105246698cfe1519001415");
    const Bytes signature =
        hex("000000000000000500000008a6a0f09d626c6ad9630d154163f3afb6b1371fd5ba06c258397ca08f4fadfb25ff90fdeb90cf3a0f"
            "6697ce87cb8e03b26ac8a4e6a4de836a1d01ef20e2503df6a24bcacceb21d2ec433fb27dc9a7feb121d0f17d5cb02d051114afb3"
            "b5c1f07c240d386d2fcc1c3cb27de014d44779d0aff5fa62f02e5c54be827e73264a30cb1fb151705bbcc1a08d2195e5749c463b"
            "e343db5cb9c4cf377a6275de6ae30f529a90a937f949c2b823db5f4ace9be20dd19b3e7f0c3101ccb1f0198298a5616251892262"
            "26be78cc520888f4d2063c8bacccd3adc3a72a6347ebb66d700097e3b2913dda3fc27866062cdb402aa746b3018c8cc91b670019"
            "c1167d108c110ea9817ddf754d89256be29fa08aa876bc54dd355dcfe83e92e8f1de432ecd1b5013233a96c6e395103d7e724208"
            "dc1ea6b08f12991f490cd22ce03135581c17f63a2d836b1744a8f9936a00d2567f2b0748a214d0597c805ab06ffb7515c307b0c2"
            "8ad7305520f4db69fb1f26048d3cb229a2c5d08aec6fb256187066487df60fe5a1bdb1db680c0affb3e0962dd1e956c50c52c3f9"
            "8209d4b0b96fbf95d9e68a78bd17085a3df7f3571016a22eb7581ba5facdde7fe19af3326acff45c0fa12ac1a84a98ff1f7f4aa1"
            "e992b3f6e7da13b4fb0f448990f8e9c652f284dee2bbfefc199f717b73339749c775acf631bebc10e55262a94a1b0c8bd6cdaee8"
            "d748f69caa019751643091f1dc5231c5d7db31fb32e06bec9d427c2c026c3678b0e60e4c02fc1af7cd50ff7a2d12a8e4d2a33c3f"
            "24dc80e7af620541d8d6cbc3c0ca52ad20a41294c19b5f9f2902d9d56696bbc1d895bd7ff26639fb69427a6797d0bc9e7abf2e34"
            "ba90099720371950de7e7891b0029260be22e95aa040edc800e266060ba59cd97d061f470000000a1c9bd2210e15811e54ebc5db"
            "05f0eb46de61cdaf333668f54267edb3789f78dbee975a279875800a185e8a93f4e6570691e90daf8305f4e6ac09124da404d8ab"
            "c379377ed23d6a22be9db81ff41783543cb25201bb8cbebbd2501075b12f8541382be861f52eebdd1a8750ccc46c8bd8c24a698f"
            "1778f921");
    const ByteView message = bytes_of("firmware");
    const CK_OBJECT_HANDLE key = session.create(typed(CKO_PUBLIC_KEY, CKK_HSS).bytes(CKA_VALUE, value));
    CHECK((session.read_number(key, CKA_HSS_LEVELS) == 1 && session.read_number(key, CKA_HSS_LMS_TYPE) == 10));
    const auto verdict = [&](ByteView given) { return verify(plain(CKM_HSS), key, message, given); };
    CHECK(verdict(signature) == CKR_OK);
    CHECK(verify(plain(CKM_HSS), key, message.first(7), signature) == CKR_SIGNATURE_INVALID);
    CHECK(verdict(join({signature, Bytes(1)})) == CKR_SIGNATURE_INVALID);
    // Each byte of the numbers, and a few of each other part.
    for (std::size_t place = 0; place < signature.size();
         place += place < 12 || (place >= 600 && place < 664) ? 1 : 49) {
        Bytes changed = signature;
        changed[place] ^= 0x81;
        CHECK(verdict(changed) == CKR_SIGNATURE_INVALID);
        CHECK(verdict(ByteView(signature).first(place)) == CKR_SIGNATURE_INVALID);
    }

    CHECK(create(typed(CKO_PRIVATE_KEY, CKK_HSS).bytes(CKA_VALUE, value)) == CKR_ATTRIBUTE_VALUE_INVALID);
    for (const std::size_t place : {3UL, 7UL, 11UL}) {
        Bytes changed = value;
        changed[place] += 8;
        CHECK(create(typed(CKO_PUBLIC_KEY, CKK_HSS).bytes(CKA_VALUE, changed)) == CKR_ATTRIBUTE_VALUE_INVALID);
    }
    value.pop_back();
    CHECK(create(typed(CKO_PUBLIC_KEY, CKK_HSS).bytes(CKA_VALUE, value)) == CKR_ATTRIBUTE_VALUE_INVALID);
}

} // namespace clhsm::test
