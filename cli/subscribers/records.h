// A subscriber's record as JSON: our own, and those in the cores' databases.
#pragma once

#include "clients/arpf/key_bytes.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <optional>

namespace clhsm::cli {

using arpf::bytes_in;
using Document = nlohmann::ordered_json;

// TS 29.505's names. Every form has them at its top, where the cores' own editors leave them alone.
constexpr const char* label_field = "protectionParameterId";
constexpr const char* algorithm_field = "algorithmId";

// Where one kind of document has its fields, as MongoDB's paths.
struct Layout {
    std::string_view core;
    const char* collection;
    std::string_view id;
    std::string_view key;
    std::array<std::string_view, 2> derived_keys; // OPc or TOPc, unless the algorithm says that it is OP
    std::string_view op{};
};

// Those of a core. free5GC's web console has a second copy of every key.
std::vector<const Layout*> layouts_of(std::string_view core);

inline bool is_wrapped(const clhsm_arpf_key& key) { return key.size == 24 || key.size == 40; }
// Hex, with blanks or colons anywhere. Its size is zero if it is not hex, or is too long.
clhsm_arpf_key parse_key(std::string_view text);

struct Record {
    struct Key {
        std::string_view path;
        std::string text;
        clhsm_arpf_key value;
    };

    // Throws std::invalid_argument, which quotes nothing. With no layout, the document shows which it has.
    explicit Record(const Document& document, const Layout* layout = nullptr);

    bool is_plain() const { return !is_wrapped(keys.front().value); }

    std::string supi;
    std::string storage_key;
    std::string algorithm;
    bool has_op = false;   // in a field of its own
    std::vector<Key> keys; // Ki, the operator key that is in use, and any other
};

// Throws std::invalid_argument unless the line is a JSON object.
Document parse_document(std::string_view line);
// Empty if it has none.
std::string supi_in(const Document& document);
Document::json_pointer pointer_to(std::string_view path);

// What `import` knows of a subscriber. No field needs escaping, since the label is JSON already.
struct NewRecord {
    std::string_view imsi, iccid, amf, sqn; // a core's document has no ICCID
    std::string_view quoted_label;
    std::string_view algorithm; // without "op"
    bool has_op;
    const clhsm_arpf_key& key;
    const clhsm_arpf_key& operator_key;
};

// Adds one line. `core` is empty for our own form.
void write_record(std::string_view core, const NewRecord& record, std::string& text);

} // namespace clhsm::cli
