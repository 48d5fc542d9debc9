// SUCIs that have been read, sorted by the key that they need, and their answers.
#pragma once

#include "clients/suci/identifiers.h"
#include "clients/token/columns.h"

namespace clhsm::sidf {

using Status = clhsm_sidf_status;

struct KeyName {
    std::uint8_t id;
    client::Scheme profile;

    bool operator<(const KeyName& other) const { return std::pair(id, profile) < std::pair(other.id, other.profile); }
};

// Scheme outputs that wait for one key, and the item that each belongs to.
struct Group {
    client::PackedColumn outputs;
    std::vector<std::uint32_t> items;

    void add(std::uint32_t item, ByteView output);
    void clear();
};

class Batch {
public:
    struct Answer {
        Status status;
        std::string_view text; // a terminator follows it
    };

    // `mnc_digits` is as for parse_suci.
    explicit Batch(std::size_t mnc_digits) : mnc_digits_(mnc_digits) {}

    std::size_t count() const { return items_.size(); }
    Answer answer(std::size_t item) const;
    // If this throws, the batch has no more items than before.
    void add(clhsm_sidf_form form, ByteView suci);
    void clear();

    std::map<KeyName, Group>& groups() { return groups_; }
    void accept(std::uint32_t item, ByteView plaintext);
    void refuse(std::span<const std::uint32_t> items, Status status, std::string_view reason);

private:
    struct Item {
        client::HomeNetwork home;
        Status status = CLHSM_SIDF_BAD_CALL;
        std::size_t text_start = 0;
        std::size_t text_size = 0;
    };

    void settle(Item& item, Status status, std::string_view text);

    std::size_t mnc_digits_;
    std::vector<Item> items_;
    std::map<KeyName, Group> groups_;
    std::string texts_;
};

} // namespace clhsm::sidf
