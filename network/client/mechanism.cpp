#include "network/client/mechanism.h"

namespace clhsm::remote {

SentMechanism::SentMechanism(const CK_MECHANISM& pointers)
    : given_(pointers), shape_(text_of(given_.memory()).substr(0, given_.parameter_size())) {
    const auto [offset, size] = given_.varying();
    shape_.erase(std::min(offset, shape_.size()), size);
    for (const CK_ULONG number : {given_.type(), given_.parameter_size(), given_.memory().size()})
        shape_ += text_of(bytes_of_value(number));
}

v1::Mechanism SentMechanism::wire() const {
    v1::Mechanism message;
    message.set_type(given_.type());
    message.set_parameter(std::bit_cast<std::uintptr_t>(given_.parameters()));
    message.set_parameter_size(given_.parameter_size());
    message.mutable_memory()->assign(text_of(given_.memory()));
    return message;
}

CK_OBJECT_HANDLE SentMechanism::handle_at(std::size_t offset) const {
    CK_OBJECT_HANDLE handle = 0;
    std::memcpy(&handle, &given_.memory()[offset], sizeof handle);
    return handle;
}

v1::Mechanism SentMechanism::with_handles(const std::function<CK_ULONG(CK_OBJECT_HANDLE)>& replace) const {
    v1::Mechanism message = wire();
    for (const std::size_t offset : given_.handle_offsets()) {
        const CK_ULONG other = replace(handle_at(offset));
        message.mutable_memory()->replace(offset, sizeof other, text_of(bytes_of_value(other)));
    }
    return message;
}

std::vector<CK_OBJECT_HANDLE> SentMechanism::handles() const {
    std::vector<CK_OBJECT_HANDLE> found;
    for (const std::size_t offset : given_.handle_offsets()) found.push_back(handle_at(offset));
    return found;
}

} // namespace clhsm::remote
