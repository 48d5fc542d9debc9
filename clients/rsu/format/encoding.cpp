#include "clients/rsu/format/encoding.h"

#include "clients/rsu/format/times.h"

namespace clhsm::rsu {

void write_on_curve(Writer& writer, Curve curve, ByteView contents) {
    writer.choice(static_cast<unsigned>(curve));
    if (size_on(curve) == 32) {
        writer.raw(contents);
    } else {
        writer.octets(contents);
    }
}

void write_signature(Writer& writer, const Signature& signature) {
    write_on_curve(writer, signature.curve,
                   Writer().choice(signature.r.form).raw(signature.r.x).raw(signature.s).bytes);
}

Bytes to_be_signed_data(const clhsm_rsu_signing& signing, bool asks_inline) {
    enum : unsigned { has_data = 0x40, has_extensions = 0x80 };
    const unsigned request = signing.wanted_count == 0 ? 0U
                             : asks_inline             ? unsigned{has_extensions}
                                                       : has_learning_request;
    const auto short_id = [&](std::size_t i) { return ByteView(signing.wanted + sizeof(Id) * i, sizeof(Id)).last(3); };
    Writer writer;
    writer.number(has_data).number(3).choice(0).octets(
        {static_cast<const std::uint8_t*>(signing.payload), signing.payload_size});
    writer.number(has_generation_time | request | (signing.expiry_time != 0 ? has_expiry_time : 0U) |
                  (signing.has_location != 0 ? has_location : 0U));
    writer.whole_number(signing.psid).number(from_system_time(signing.time), 8);
    if (signing.expiry_time != 0) writer.number(from_system_time(signing.expiry_time), 8);
    if (signing.has_location != 0) {
        for (const std::int32_t angle : {signing.latitude, signing.longitude})
            writer.number(static_cast<std::uint32_t>(angle), 4);
        writer.number(signing.elevation, 2);
    }
    if (request == has_learning_request) writer.raw(short_id(0));
    if (request == has_extensions) {
        Writer ids;
        ids.whole_number(signing.wanted_count);
        for (std::size_t i = 0; i < signing.wanted_count; i++) ids.raw(short_id(i));
        writer.octets(Bytes{4, 0x80}).octets(ids.bytes); // the first of four extensions
    }
    return std::move(writer.bytes);
}

Bytes signed_message(ByteView to_be_signed, ByteView certificate, Id id, const Signature& signature) {
    Writer writer;
    writer.number(3).choice(1).number(size_on(signature.curve) == 32 ? 0 : 1).raw(to_be_signed);
    if (certificate.empty()) {
        writer.choice(0).number(id, sizeof id);
    } else {
        writer.choice(1).whole_number(1).raw(certificate);
    }
    write_signature(writer, signature);
    return std::move(writer.bytes);
}

} // namespace clhsm::rsu
