#include "cli/subscribers/vendor_file.h"

#include "support/text.h"

namespace clhsm::cli {
namespace {

constexpr std::size_t most_lines_above = 1000;

constexpr auto titles = std::to_array<std::pair<std::string_view, Field>>({{"imsi", Field::imsi},
                                                                           {"supi", Field::imsi},
                                                                           {"iccid", Field::iccid},
                                                                           {"ki", Field::ki},
                                                                           {"k", Field::ki},
                                                                           {"key", Field::ki},
                                                                           {"opc", Field::opc},
                                                                           {"op", Field::op},
                                                                           {"topc", Field::topc},
                                                                           {"top", Field::top},
                                                                           {"amf", Field::amf},
                                                                           {"sqn", Field::sqn},
                                                                           {"algorithm", Field::algorithm},
                                                                           {"algo", Field::algorithm}});

// Its letters and digits, in lower case.
std::string simplified(std::string_view title) {
    std::string simple;
    for (const char one : title) {
        const auto lower = static_cast<char>(one | 0x20);
        if (lower >= 'a' && lower <= 'z') simple += lower;
        if (one >= '0' && one <= '9') simple += one;
    }
    return simple;
}

std::optional<Field> field_named(std::string_view title) {
    const auto* found = std::ranges::find(titles, title, [](const auto& entry) { return entry.first; });
    return found != titles.end() ? std::optional(found->second) : std::nullopt;
}

// Such as EKI, Enc_OPc or "Ki (encrypted)".
std::optional<Field> encrypted_field_named(std::string_view title) {
    for (const std::string_view mark : {"encrypted", "enc", "e"}) {
        std::optional<Field> field = title.starts_with(mark) ? field_named(title.substr(mark.size())) : std::nullopt;
        if (!field && title.ends_with(mark)) field = field_named(title.substr(0, title.size() - mark.size()));
        if (field >= Field::ki && field <= Field::top) return field;
    }
    return std::nullopt;
}

void split(std::string_view line, std::string_view separators, std::vector<std::string_view>& words) {
    words.clear();
    std::array<bool, 256> separates{};
    for (const char separator : separators) separates.at(static_cast<std::uint8_t>(separator)) = true;
    for (std::size_t start = 0, end = 0; end <= line.size(); end++) {
        if (end < line.size() && !separates.at(static_cast<std::uint8_t>(line[end]))) continue;
        const std::string_view word = line.substr(start, end - start);
        if (!is_blank_cell(word)) words.push_back(word);
        start = end + 1;
    }
}

} // namespace

VendorFile::VendorFile(InputFile& input) : input_(input), lines_(input) {
    for (std::optional<std::string_view> line; lines_.number() < most_lines_above && (line = lines_.next());) {
        std::string_view value = bare_value(*line);
        const std::string name = simplified(take_until(value, ':'));
        if (name == "varout") {
            split(value, value.find('/') != std::string_view::npos ? "/" : " \t,;", words_);
            if (!take_header(words_)) lines_.refuse("Var_Out must name IMSI and KI");
            return;
        }
        if (take_csv_header(*line)) return;
        note_heading(name, bare_value(value));
    }
    throw std::runtime_error(input.name() +
                             " has no header that names IMSI and Ki, and no Var_Out line; if it has only rows, add a "
                             "first line such as imsi,ki,opc");
}

void VendorFile::note_heading(std::string_view name, std::string_view value) {
    if (name == "quantity") quantity_ = parse_number(value);
    if (!name.starts_with("transportkey")) return;
    const std::string key = simplified(value);
    const std::array nothing{"no", "none", "na", "null", "clear", "plain"};
    if (key.find_first_not_of('0') != std::string::npos && std::ranges::count(nothing, key) == 0)
        sign_of_encrypted_ki_ = sign_of_encrypted_op_ = "its heading names a transport key";
}

bool VendorFile::take_csv_header(std::string_view line) {
    for (const char separator : CsvRows::separators) {
        CsvRows& rows = csv_.emplace(separator);
        if (rows.read_line(line) && take_header(rows.cells())) return true;
    }
    csv_.reset();
    split(line, " \t", words_);
    // A comment or a `name: value` above the table could hold both words.
    return line.find_first_of("*#:") == std::string_view::npos && take_header(words_);
}

bool VendorFile::take_header(std::span<const std::string_view> given) {
    titles_.clear();
    fields_.clear();
    for (const std::string_view title : given) {
        const std::string& simple = titles_.emplace_back(simplified(title));
        fields_.push_back(field_named(simple) ? field_named(simple) : encrypted_field_named(simple));
    }
    if (!has(Field::imsi) || !has(Field::ki)) return false;
    while (titles_.back().empty()) {
        titles_.pop_back();
        fields_.pop_back();
    }
    for (std::size_t column = 0; column < fields_.size(); column++) {
        if (!fields_[column]) continue;
        const auto first = static_cast<std::size_t>(std::ranges::find(fields_, fields_[column]) - fields_.begin());
        if (first != column)
            lines_.refuse("the columns " + titles_[first] + " and " + titles_[column] +
                          " name the same thing; rename one");
        if (!field_named(titles_[column]))
            (fields_[column] == Field::ki ? sign_of_encrypted_ki_ : sign_of_encrypted_op_) = "a column's title says so";
    }
    return true;
}

std::optional<VendorFile::Row> VendorFile::next() {
    while (const std::optional<std::string_view> line = lines_.next()) {
        if (csv_ && !csv_->read_line(*line, NumberedLines::longest)) continue;
        if (!csv_) split(*line, " \t/,;", words_);
        const std::span<const std::string_view> cells = csv_ ? csv_->cells() : words_;
        if (std::ranges::all_of(cells, is_blank_cell)) continue;

        Row row;
        for (std::size_t column = 0; column < std::min(cells.size(), fields_.size()); column++) {
            if (const auto field = fields_[column])
                row.cells.at(static_cast<std::size_t>(*field)) = value_in_cell(cells[column]);
        }
        const bool has_imsi =
            !row[Field::imsi].empty() && std::isdigit(static_cast<unsigned char>(row[Field::imsi].back())) != 0;
        // Files that were joined repeat their header. A subscriber that has been commented out is left out too.
        if ((!has_imsi &&
             std::ranges::equal(cells.first(std::min(cells.size(), titles_.size())), titles_, {}, simplified)) ||
            value_in_cell(cells.front()).starts_with(csv_ ? '#' : '*'))
            continue;
        if (cells.size() < titles_.size()) {
            row.fault = "it has fewer cells than the header, so its columns may have shifted";
        } else if (!std::ranges::all_of(cells.subspan(titles_.size()), is_blank_cell)) {
            row.fault = "it has more cells than the header, so its columns may have shifted";
        }
        rows_++;
        return row;
    }
    if (csv_) csv_->finish();
    if (quantity_ && rows_ < quantity_) {
        throw std::runtime_error(input_.name() + " gives a quantity of " + std::to_string(*quantity_) + ", but has " +
                                 std::to_string(rows_) + " rows, so it may have been cut short");
    }
    return std::nullopt;
}

} // namespace clhsm::cli
