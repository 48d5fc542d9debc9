// `clhsm subscriber import`.
#include "cli/access/arpf_token.h"
#include "cli/commands/subscriber/subscriber.h"
#include "cli/key_files/key_file.h"
#include "cli/key_files/object_file.h"
#include "cli/output/held_output.h"
#include "cli/subscribers/records.h"
#include "cli/subscribers/vendor_file.h"
#include "clients/arpf/algorithm.h"
#include "clients/arpf/refusal.h"

#include <sys/prctl.h>

#include <deque>
#include <future>

namespace clhsm::cli {
namespace {

constexpr std::size_t rows_at_once = 8192;

using Source = std::optional<clhsm_arpf_source>;

// ECB and CBC give some key whatever went in, so a wrong guess here would show only when no phone registers.
Source source_of(const SubscriberImportOptions& options, const std::string& label, const char* sign, const char* what) {
    if (label.empty() && sign != nullptr) {
        throw std::runtime_error(std::string("the file's ") + what + " seems to be encrypted, since " + sign +
                                 "; give --transport-key LABEL, or --transport-key none if it is not");
    }
    if (label.empty() || label == "none") return std::nullopt;
    const std::string& mode = options.transport_mode;
    if (mode.empty()) throw std::runtime_error("give --transport-mode too; the vendor says which it is");
    clhsm_arpf_source source{label.c_str(),
                             mode == "ecb"   ? CLHSM_ARPF_ECB
                             : mode == "kw"  ? CLHSM_ARPF_KW
                             : mode == "kwp" ? CLHSM_ARPF_KWP
                                             : CLHSM_ARPF_CBC,
                             {}};
    const Bytes iv = options.transport_iv.value_or(Bytes(sizeof source.iv, mode == "pysim" ? 0x23 : 0));
    if ((options.transport_iv && mode != "cbc") || (iv.size() != 8 && iv.size() != 16))
        throw std::runtime_error("--transport-iv is for --transport-mode cbc, and has 8 or 16 bytes");
    std::ranges::copy(iv, source.iv);
    return source;
}

std::size_t overhead_of(const Source& source) { return source && source->mode >= CLHSM_ARPF_KW ? 8 : 0; }

void require(bool holds, const char* reason) {
    if (!holds) throw std::invalid_argument(reason);
}

std::string_view checked_imsi(std::string_view imsi) {
    if (imsi.starts_with("imsi-")) imsi.remove_prefix(5);
    require(imsi.find('+') == std::string_view::npos,
            "a spreadsheet has rounded its IMSI; go back to the vendor's own file");
    require(parse_number(imsi) && imsi.size() >= 6 && imsi.size() <= 15, "its IMSI must have 6 to 15 digits");
    // No country code starts with 1.
    require(imsi.size() == 15 || imsi.front() != '1', "its IMSI seems to have lost its leading zeros");
    return imsi;
}

// Some issuers use the letters of hex too.
std::string_view checked_iccid(std::string_view iccid) {
    if (iccid.ends_with('F') || iccid.ends_with('f')) iccid.remove_suffix(1);
    require(iccid.size() <= 22 && iccid.find_first_not_of("0123456789ABCDEFabcdef") == std::string_view::npos,
            "its ICCID is damaged, as by a spreadsheet; go back to the vendor's own file, or rename that column");
    return iccid;
}

std::string checked_hex(std::string_view text, std::size_t size, const char* reason) {
    if (text.empty()) return "";
    const clhsm_arpf_key parsed = parse_key(text);
    require(parsed.size == size, reason);
    return to_hex(bytes_in(parsed));
}

// Enough to find an IMSI that comes twice, in 12 bytes for each row.
class SeenImsis {
public:
    void add(std::string_view imsi, std::size_t line) {
        const std::uint64_t number = parse_number(imsi).value() << 4 | imsi.size();
        seen_.push_back({static_cast<std::uint32_t>(number >> 32), static_cast<std::uint32_t>(number),
                         static_cast<std::uint32_t>(line)});
    }

    bool is_empty() const { return seen_.empty(); }

    void refuse_repeated(HeldOutput& output) {
        if (!std::ranges::is_sorted(seen_)) std::ranges::sort(seen_);
        for (std::size_t i = 1; i < seen_.size(); i++) {
            if (seen_[i][0] == seen_[i - 1][0] && seen_[i][1] == seen_[i - 1][1])
                output.refuse(seen_[i][2], "its IMSI is in line " + std::to_string(seen_[i - 1][2]) + " too");
        }
    }

private:
    std::deque<std::array<std::uint32_t, 3>> seen_;
};

// Rows that have been checked, on their way to the token.
struct Rows {
    struct Details {
        std::size_t line;
        std::string imsi, iccid, amf, sqn;
        const std::string* algorithm;
        bool has_op;
    };

    std::vector<Details> details;
    std::vector<clhsm_arpf_key> keys, operator_keys; // an OP that all share is there once
};

struct Written {
    std::string text;
    std::vector<std::size_t> failed_lines;
};

class Import {
public:
    explicit Import(const SubscriberImportOptions& options)
        : options_(options),
          input_(options.file),
          file_(input_),
          quoted_label_(Document(options.storage_key).dump()),
          key_source_(source_of(options, options.transport_key, file_.sign_of_encrypted_ki(), "Ki")) {
        const bool has_column = std::ranges::any_of(operator_fields, [&](Field one) { return file_.has(one); });
        if (has_column == !options.op_file.empty()) {
            throw std::runtime_error(
                input_.name() + (has_column ? " has a column for OP or OPc, so leave out --op-file"
                                            : " has no column for OP or OPc; give the operator's OP with --op-file"));
        }
        const bool is_like_ki = has_column && options.op_transport_key.empty();
        op_source_ = source_of(options, is_like_ki ? options.transport_key : options.op_transport_key,
                               has_column ? file_.sign_of_encrypted_op() : nullptr, "OP or OPc");
        if (!key_source_ && !op_source_ && !options.transport_mode.empty())
            throw std::runtime_error("--transport-mode needs a --transport-key");
        if (!options.algorithm.empty()) algorithm_named(options.algorithm);
        if (has_column) return;
        const Secret op = read_key_file(options.op_file, [](ByteView text) { return parse_bytes_file(text, {}); });
        shared_op_ = parse_key(to_hex(op));
    }

    ExitStatus run() {
        const ArpfToken token(options_);
        HeldOutput output(input_);
        // The token works on some rows while the next are read.
        std::future<Written> writing;
        for (bool is_first = true;; is_first = false) {
            Rows rows = read_some(output);
            if (writing.valid()) {
                const Written written = writing.get();
                for (const std::size_t line : written.failed_lines)
                    output.refuse(line, "a key does not unwrap under the transport key");
                output.add(written.text, file_.line());
            }
            if (rows.details.empty()) break;
            writing = std::async(std::launch::async,
                                 [&, is_first, some = std::move(rows)] { return write(token, some, is_first); });
        }
        if (seen_.is_empty() && !output.has_refused()) throw std::runtime_error(input_.name() + " has no subscribers");
        seen_.refuse_repeated(output);
        return output.finish();
    }

private:
    static constexpr std::array operator_fields{Field::opc, Field::topc, Field::op, Field::top};

    struct Named {
        arpf::Algorithm algorithm;
        std::string text;
    };

    const Named& algorithm_named(std::string_view name) {
        if (const auto found = algorithms_.find(name); found != algorithms_.end()) return found->second;
        require(algorithms_.size() < 1000, "the file names too many algorithms");
        const arpf::Algorithm algorithm = arpf::Algorithm::parse(name);
        require(!algorithm.has_op, "the column's title says whether a key is OP, and the algorithm must not");
        return algorithms_.emplace(name, Named{algorithm, algorithm.text()}).first->second;
    }

    void take(const VendorFile::Row& row, Rows& rows) {
        require(row.fault == nullptr, row.fault);
        const std::string_view imsi = checked_imsi(row[Field::imsi]);
        const auto* const field = std::ranges::find_if(operator_fields, [&](Field one) { return !row[one].empty(); });
        const bool has_own = field != operator_fields.end();
        require(has_own || shared_op_, "it has no OP or OPc");
        const bool is_tuak = has_own && (*field == Field::topc || *field == Field::top);
        const Named& named = algorithm_named(!options_.algorithm.empty()      ? options_.algorithm
                                             : !row[Field::algorithm].empty() ? row[Field::algorithm]
                                             : is_tuak                        ? std::string_view("tuak")
                                                                              : std::string_view("milenage"));
        const std::size_t longest = named.algorithm.operator_key_size();
        const clhsm_arpf_key key = parse_key(row[Field::ki]);
        const std::size_t size = key.size - overhead_of(key_source_);
        require(size == 16 || size == longest,
                overhead_of(key_source_) != 0
                    ? "its wrapped Ki must have 48 hex digits, or 80 for TUAK or MILENAGE-256"
                    : "its Ki must have 32 hex digits, or 64 with --algorithm tuak or milenage-256");
        const clhsm_arpf_key operator_key = has_own ? parse_key(row[*field]) : shared_op_.value();
        require(
            operator_key.size - overhead_of(op_source_) == longest,
            "its OP or OPc must have 32 hex digits for Milenage and 64 for the others, and 16 more if it is wrapped");

        // The cores' documents have no ICCID.
        rows.details.push_back({file_.line(), std::string(imsi),
                                std::string(options_.core.empty() ? checked_iccid(row[Field::iccid]) : ""),
                                checked_hex(row[Field::amf], 2, "its AMF must have 4 hex digits"),
                                checked_hex(row[Field::sqn], 6, "its SQN must have 12 hex digits"), &named.text,
                                !has_own || *field == Field::op || *field == Field::top});
        rows.keys.push_back(key);
        if (has_own || rows.operator_keys.empty()) rows.operator_keys.push_back(operator_key);
        seen_.add(imsi, file_.line());
    }

    Rows read_some(HeldOutput& output) {
        Rows rows;
        for (std::optional<VendorFile::Row> row; rows.details.size() < rows_at_once && (row = file_.next());) {
            try {
                take(*row, rows);
            } catch (const std::invalid_argument& fault) {
                output.refuse(file_.line(), fault.what());
            } catch (const arpf::Refusal& fault) {
                output.refuse(file_.line(), fault.what() + std::string("; --algorithm overrides the column"));
            }
        }
        return rows;
    }

    Written write(const ArpfToken& token, const Rows& rows, bool is_first) const {
        const std::string& label = options_.storage_key;
        const auto keys = token.wrap(label, key_source_ ? &*key_source_ : nullptr, rows.keys);
        const auto operator_keys = token.wrap(label, op_source_ ? &*op_source_ : nullptr, rows.operator_keys);
        Written written;
        for (std::size_t i = 0; i < keys.size(); i++) {
            const Rows::Details& row = rows.details[i];
            const clhsm_arpf_key& operator_key = operator_keys[shared_op_ ? 0 : i];
            if (keys[i].size == 0 || operator_key.size == 0) {
                written.failed_lines.push_back(row.line);
                continue;
            }
            if (std::exchange(is_first, false))
                require_usable(token, *row.algorithm, {keys[i], operator_key, {}, {}, {}, {}});
            write_record(options_.core,
                         {row.imsi, row.iccid, row.amf, row.sqn, quoted_label_, *row.algorithm, row.has_op, keys[i],
                          operator_key},
                         written.text);
        }
        return written;
    }

    // A key may wrap and still be of no use for vectors.
    void require_usable(const ArpfToken& token, const std::string& algorithm, const clhsm_arpf_request& request) const {
        const ArpfToken::Answers tried = token.answer(
            {CLHSM_ARPF_5G_AKA, options_.storage_key.c_str(), algorithm.c_str(), "5G", 2, 0}, {&request, 1});
        if (!tried.reason.empty()) {
            throw std::runtime_error(
                "the records would give no vectors: " + tried.reason +
                "; a storage key needs --use sign,encrypt, or make one with `clhsm subscriber storage-key`");
        }
    }

    const SubscriberImportOptions& options_;
    InputFile input_;
    VendorFile file_;
    std::string quoted_label_;
    Source key_source_;
    Source op_source_;
    std::optional<clhsm_arpf_key> shared_op_;
    std::map<std::string, Named, std::less<>> algorithms_;
    SeenImsis seen_;
};

} // namespace

ExitStatus subscriber_import(const SubscriberImportOptions& options) {
    prctl(PR_SET_DUMPABLE, 0); // the file's keys may be plain
    return Import(options).run();
}

} // namespace clhsm::cli
