// CA_SIMExtract and CA_SIMInsert, called as Thales's samples call them: for the size, and then for the result.
#pragma once

#include "tests/support/token.h"

namespace clhsm::test {

struct Passwords {
    Passwords(std::initializer_list<std::string_view> all = {}, CK_ULONG how_many = 0)
        : form(all.size() != 0 ? CKA_SIM_PASSWORD : CKA_SIM_NO_AUTHORIZATION), needed(how_many) {
        for (const std::string_view one : all) {
            starts.push_back(input_pointer(bytes_of(one)));
            sizes.push_back(one.size());
        }
    }

    CKA_SIM_AUTH_FORM form;
    CK_ULONG needed;
    std::vector<CK_BYTE*> starts;
    std::vector<CK_ULONG> sizes;
};

template <class Item>
struct Answer {
    CK_RV code = CKR_OK;
    std::vector<Item> items{};
};

template <class Item, class Call>
Answer<Item> asked_twice(const Call& call) {
    CK_ULONG size = 0;
    Answer<Item> answer{call(&size, nullptr)};
    if (answer.code != CKR_OK) return answer;
    answer.items.resize(size);
    answer.code = call(&size, answer.items.data());
    CHECK(size == answer.items.size());
    return answer;
}

inline Answer<CK_BYTE> extract(CK_SESSION_HANDLE session, std::vector<CK_OBJECT_HANDLE> objects,
                               CK_BBOOL destroys = CK_FALSE, Passwords given = {}) {
    return asked_twice<CK_BYTE>([&](CK_ULONG* size, CK_BYTE* blob) {
        return EXPORTED(CA_SIMExtract)(session, objects.size(), objects.data(), given.sizes.size(), given.needed,
                                       given.form, given.sizes.data(), given.starts.data(), destroys, size, blob);
    });
}

inline Answer<CK_OBJECT_HANDLE> insert(CK_SESSION_HANDLE session, ByteView blob, Passwords given = {}) {
    return asked_twice<CK_OBJECT_HANDLE>([&](CK_ULONG* count, CK_OBJECT_HANDLE* objects) {
        return EXPORTED(CA_SIMInsert)(session, given.sizes.size(), given.form, given.sizes.data(), given.starts.data(),
                                      blob.size(), input_pointer(blob), count, objects);
    });
}

} // namespace clhsm::test
