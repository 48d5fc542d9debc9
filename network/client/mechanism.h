// A caller's mechanism in the form that the protocol has.
#pragma once

#include "clhsm.pb.h"
#include "emulator/mechanisms/given_mechanism.h"

#include <functional>

namespace clhsm::remote {

class SentMechanism {
public:
    explicit SentMechanism(const CK_MECHANISM& pointers);

    v1::Mechanism wire() const;
    // The same, with each handle in the parameters replaced.
    v1::Mechanism with_handles(const std::function<CK_ULONG(CK_OBJECT_HANDLE)>& replace) const;
    std::vector<CK_OBJECT_HANDLE> handles() const;
    // Its items may name any handle, which only the home knows.
    bool names_keys_in_items() const { return given_.names_keys_in_items(); }

    // Equal for two that differ only in what is new at each call, such as an IV.
    const std::string& shape() const { return shape_; }

private:
    CK_OBJECT_HANDLE handle_at(std::size_t offset) const;

    emulator::GivenMechanism given_;
    std::string shape_;
};

} // namespace clhsm::remote
