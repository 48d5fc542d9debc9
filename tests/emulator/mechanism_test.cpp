#include "emulator/mechanisms/mechanism.h"

#include "tests/support/token.h"

namespace clhsm::test {

TEST_CASE_METHOD(LoadedModule, "Callers and the manual see every row of the mechanism table", "[module]") {
    const std::span<const emulator::Mechanism> table = emulator::all_mechanisms();
    std::vector<CK_MECHANISM_TYPE> listed(table.size());
    CK_ULONG count = listed.size();
    REQUIRE(module->C_GetMechanismList(0, listed.data(), &count) == CKR_OK);

    const std::string manual = read_file(CLHSM_SOURCE_DIR "/docs/pkcs11.md");
    CK_MECHANISM_INFO info{};
    for (std::size_t row = 0; row < table.size(); row++) {
        CHECK(module->C_GetMechanismInfo(0, listed[row], &info) == CKR_OK);
        CHECK((listed[row] == table[row].type && info.flags == table[row].flags));
        CHECK_HAS(manual, std::string("`") + table[row].name + "`");
    }
    CHECK(module->C_GetMechanismInfo(0, CKM_MD5, &info) == CKR_MECHANISM_INVALID);
}

} // namespace clhsm::test
