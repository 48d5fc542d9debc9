// The little arithmetic on public points that no module is asked for.
#pragma once

#include "clients/rsu/format/hashing.h"
#include "support/handles.h"

#include <openssl/ec.h>

namespace clhsm::rsu {

using Number = Handle<BIGNUM, BN_clear_free>;
using CurvePoint = Handle<EC_POINT, EC_POINT_free>;

const EC_GROUP* group_of(Curve curve);
// Its object identifier, in DER.
ByteView identifier_of(Curve curve);
std::optional<Curve> curve_with(ByteView identifier);

Number number_of(ByteView big_endian);
Bytes bytes_of_number(const BIGNUM* number, std::size_t size);
// Null if it is not on the curve.
CurvePoint decode_point(Curve curve, ByteView encoded);
// Empty for infinity.
Bytes encode_point(Curve curve, const EC_POINT* point, point_conversion_form_t form);

// digest * point + issuer_key, compressed. Empty if a point is bad, or the sum is infinity.
Bytes reconstruct_key(Curve curve, ByteView point, ByteView digest, ByteView issuer_key);
// n - s, which is as good a signature as s.
Bytes negated_scalar(Curve curve, ByteView s);

} // namespace clhsm::rsu
