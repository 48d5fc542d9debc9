#include "network/server/arguments.h"

#include "emulator/objects/attributes.h"
#include "network/server/accounts.h"

#include <google/protobuf/wire_format_lite.h>

namespace clhsm::server {
namespace {

// Two bytes of a message can ask for a hundred of memory, so they are counted before it is parsed.
bool has_few_fields(ByteView bytes) {
    using google::protobuf::internal::WireFormatLite;
    constexpr std::size_t most_fields = 4096;
    constexpr int most_numbers_size = 65536;
    google::protobuf::io::CodedInputStream input(bytes.data(), static_cast<int>(bytes.size()));
    int numbers_size = 0;
    for (std::size_t count = 0; count <= most_fields && numbers_size <= most_numbers_size; count++) {
        const int start = input.CurrentPosition();
        const std::uint32_t tag = input.ReadTag();
        if (tag == 0) return true; // the end, or a fault that the parser will find
        if (!WireFormatLite::SkipField(&input, tag)) return false;
        if (WireFormatLite::GetTagFieldNumber(tag) == v1::Request::kNumbersFieldNumber)
            numbers_size += input.CurrentPosition() - start;
    }
    return false;
}

} // namespace

void decode_request(ByteView bytes, v1::Request& request) {
    if (bytes.size() > INT_MAX || !has_few_fields(bytes) ||
        !request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
        request.Clear();
}

Template::Template(const google::protobuf::RepeatedPtrField<v1::Attribute>& wire) {
    elements_.reserve(static_cast<std::size_t>(wire.size())); // so that it never moves
    for (const v1::Attribute& one : wire) {
        // The value of an attribute that holds a template would be taken for pointers.
        const bool holds_template = emulator::holds_template(one.type());
        require_form(!holds_template || (one.value().empty() && !one.is_element()),
                     "a template within a template has elements, and neither a value nor a template");
        const CK_ATTRIBUTE attribute{one.type(), start_of(one.value()), one.value().size()};
        if (!one.is_element()) {
            attributes_.push_back(attribute);
            if (holds_template) attributes_.back().pValue = elements_.data() + elements_.size();
            continue;
        }
        require_form(!attributes_.empty() && emulator::holds_template(attributes_.back().type),
                     "an element follows no attribute that holds a template");
        elements_.push_back(attribute);
        attributes_.back().ulValueLen += sizeof attribute;
    }
}

Output::Output(const v1::Request& request, v1::Reply& reply, std::size_t most)
    : reply_(reply), is_wanted_(request.has_room()), size_(std::min<std::size_t>(request.room(), most)) {
    reply.mutable_data()->resize(size_);
}

CK_RV Output::finish(CK_RV code) {
    reply_.set_size(code == CKR_OK || code == CKR_BUFFER_TOO_SMALL ? size_ : 0);
    reply_.mutable_data()->resize(code == CKR_OK && is_wanted_ ? size_ : 0);
    return code;
}

void wipe_secrets(v1::Request& request) {
    const auto wipe_field = [](const std::string& field) { wipe(start_of(field), field.size()); };
    for (const std::string* pin : {&request.pin(), &request.new_pin()}) wipe_field(*pin);
    for (const auto* list : {&request.attributes(), &request.private_attributes()}) {
        for (const v1::Attribute& one : *list) wipe_field(one.value());
    }
}

} // namespace clhsm::server
