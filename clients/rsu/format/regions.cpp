#include "clients/rsu/format/regions.h"

namespace clhsm::rsu {
namespace {

template <class Add>
void read_identified_region(Reader& reader, const Add& add) {
    const auto number = [&](std::size_t size) { return static_cast<int>(reader.number(size)); };
    const unsigned kind = reader.choice();
    reader.require(kind <= 2, "a certificate's region is of an unknown kind");
    const int country = number(2);
    if (kind == 0) return add({country});
    reader.each([&] {
        const int region = number(1);
        if (kind == 1) return add({country, region});
        reader.each([&] { add({country, region, number(2)}); });
    });
}

// Without a `region` it only checks, and takes no memory.
void read_region(Reader& reader, Region* region) {
    using Kind = Region::Kind;
    const unsigned alternative = reader.choice();
    if (!reader.require(alternative <= 3, "a certificate's region is of an unknown kind")) return;
    const auto kind = static_cast<Kind>(alternative);
    const auto add_code = [&](const RegionCode& code) {
        if (region != nullptr) region->codes.push_back(code);
    };
    if (kind == Kind::identified) {
        reader.each([&] { read_identified_region(reader, add_code); });
    } else {
        const std::size_t count = kind == Kind::circle ? 1 : reader.count() * (kind == Kind::rectangles ? 2 : 1);
        Reader points = reader.over(reader.take(8 * count));
        while (region != nullptr && !points.rest().empty()) region->points.push_back(read_position(points));
    }
    const auto radius = static_cast<double>(reader.number(kind == Kind::circle ? 2 : 0));
    if (region == nullptr) return;
    region->kind = kind;
    region->radius = radius;
}

} // namespace

Position read_position(Reader& reader) {
    return {static_cast<std::int32_t>(reader.number(4)), static_cast<std::int32_t>(reader.number(4))};
}

ByteView take_region(Reader& reader) {
    const ByteView start = reader.rest();
    read_region(reader, nullptr);
    return reader.since(start);
}

Region::Region(ByteView encoded) {
    const char* fault = nullptr;
    Reader reader(encoded, fault);
    read_region(reader, this);
}

bool Region::is_valid() const {
    if (kind == Kind::identified) return !codes.empty();
    for (std::size_t i = 0; kind == Kind::rectangles && i < points.size(); i += 2) {
        if (points[i].latitude <= points[i + 1].latitude || points[i].longitude == points[i + 1].longitude)
            return false;
    }
    return points.size() >= (kind == Kind::polygon ? 3 : 1) && std::ranges::all_of(points, &Position::is_known);
}

} // namespace clhsm::rsu
