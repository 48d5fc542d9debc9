// A caller's mechanism, with all that its pointers lead to, in the form that the protocol has.
#pragma once

#include "clhsm.pb.h"
#include "emulator/error.h"

namespace clhsm::remote {

class SentMechanism {
public:
    // It judges nothing. What cannot be followed becomes NULL, for the server to refuse.
    explicit SentMechanism(const CK_MECHANISM& given);

    const v1::Mechanism& wire() const { return wire_; }
    // The same, with each handle in the parameters replaced.
    v1::Mechanism with_handles(const std::function<CK_ULONG(CK_OBJECT_HANDLE)>& replace) const;
    std::vector<CK_OBJECT_HANDLE> handles() const;
    // Its items may name any handle, which only the home knows.
    bool names_keys_in_items() const;

    // Equal for two that differ only in what is new at each call, such as an IV.
    const std::string& shape() const { return shape_; }

private:
    CK_ULONG number_at(std::size_t offset) const;
    std::size_t take_pointee(std::size_t pointer_offset, std::size_t size_offset);
    void take_gcm(std::size_t start, std::size_t size);
    void take_operator_key(std::size_t handle_offset);
    void take_pointees();

    v1::Mechanism wire_;
    std::vector<std::size_t> handle_offsets_;
    std::string shape_;
    std::pair<std::size_t, std::size_t> varying_; // an offset and a size
};

} // namespace clhsm::remote
