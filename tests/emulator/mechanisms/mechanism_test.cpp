#include "emulator/mechanisms/mechanism.h"

#include "tests/support/token.h"

namespace clhsm::test {

TEST_CASE_METHOD(LoadedModule, "Callers and the manual see every row of the mechanism table", "[module]") {
    std::vector table(emulator::all_mechanisms().begin(), emulator::all_mechanisms().end());
    std::erase_if(table, [](const emulator::Mechanism& row) { return !row.is_offered(); });
    std::vector<CK_MECHANISM_TYPE> listed(table.size() + emulator::all_aliases().size());
    CK_ULONG count = listed.size();
    REQUIRE(module->C_GetMechanismList(0, listed.data(), &count) == CKR_OK);

    const std::string manual = read_file(CLHSM_SOURCE_DIR "/docs/reference/mechanisms.md");
    CK_MECHANISM_INFO info{};
    for (std::size_t row = 0; row < table.size(); row++) {
        CHECK(module->C_GetMechanismInfo(0, listed[row], &info) == CKR_OK);
        CHECK((listed[row] == table[row].type && info.flags == (CKF_HW | table[row].flags())));
        // The manual has one line for a mechanism's forms with each hash.
        std::string name = table[row].name;
        if (const std::size_t start = name.find("SHA"); table[row].hash)
            name.replace(start, name.find_last_of("0123456789") + 1 - start, "hash");
        CHECK_HAS(manual, "`" + name + "`");
    }
    for (const emulator::Alias& alias : emulator::all_aliases()) {
        CHECK(std::count(listed.begin(), listed.end(), alias.type) == 1);
        CHECK(emulator::find_mechanism(alias.type).type == alias.stands_for);
    }
    CHECK(module->C_GetMechanismInfo(0, CKM_MD5, &info) == CKR_MECHANISM_INVALID);
}

} // namespace clhsm::test
