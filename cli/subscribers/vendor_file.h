// The table in a SIM vendor's file: CSV under a header, or the rows after a `Var_Out:` line.
#pragma once

#include "cli/input/csv_rows.h"
#include "cli/input/numbered_lines.h"

namespace clhsm::cli {

enum class Field { imsi, iccid, ki, opc, op, topc, top, amf, sqn, algorithm };
constexpr std::size_t field_count = 10;

// Its functions throw std::runtime_error, which never quotes a cell.
class VendorFile {
public:
    struct Row {
        std::string_view operator[](Field field) const { return cells.at(static_cast<std::size_t>(field)); }

        std::array<std::string_view, field_count> cells{}; // empty where the file has no such column
        const char* fault = nullptr;
    };

    // Reads as far as the table's header.
    explicit VendorFile(InputFile& input);

    bool has(Field field) const { return std::ranges::count(fields_, field) != 0; }
    // What in the file says that Ki, or the operator key, is encrypted. Null if nothing does.
    const char* sign_of_encrypted_ki() const { return sign_of_encrypted_ki_; }
    const char* sign_of_encrypted_op() const { return sign_of_encrypted_op_; }

    // Nothing at the end. Valid until the next call.
    std::optional<Row> next();
    std::size_t line() const { return lines_.number(); }

private:
    void note_heading(std::string_view name, std::string_view value);
    bool take_header(std::span<const std::string_view> titles);
    bool take_csv_header(std::string_view line);

    InputFile& input_;
    NumberedLines lines_;
    std::optional<CsvRows> csv_; // without it, blanks split a row
    std::vector<std::string_view> words_;
    std::vector<std::string> titles_;
    std::vector<std::optional<Field>> fields_;
    std::optional<std::size_t> quantity_;
    std::size_t rows_ = 0;
    const char* sign_of_encrypted_ki_ = nullptr;
    const char* sign_of_encrypted_op_ = nullptr;
};

} // namespace clhsm::cli
