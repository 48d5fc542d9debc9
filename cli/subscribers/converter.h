// Bringing records under a storage key, with a check that each still gives the same vector.
#pragma once

#include "cli/subscribers/asking.h"

namespace clhsm::cli {

class Converter {
public:
    struct Converted {
        Record record;
        Bytes vector{};      // that it gave before, and must give afterwards
        std::string fault{}; // with one, it is to be left as it was
    };

    // Throws unless the storage key can take keys and give vectors.
    Converter(const ArpfToken& token, std::string storage_key);

    // They are plain, or under other storage keys. A plain one's vector is worked out here, without the token.
    std::vector<Converted> convert(std::span<const Record> records) const;
    // Of wrapped records, for one challenge. Each that has none gets a fault.
    std::vector<Converted> with_vectors(std::span<const Record> records) const;

private:
    void wrap(const std::string* source_label, std::span<Converted* const> records) const;

    const ArpfToken& token_;
    std::string storage_key_;
    clhsm_arpf_request challenge_{};
};

// MongoDB's paths, with the values that they get.
Document changed_fields(const Record& before, const Record& after);

} // namespace clhsm::cli
