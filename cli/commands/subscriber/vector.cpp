// `clhsm subscriber vector` and `resync`.
#include "cli/commands/subscriber/subscriber.h"
#include "cli/output/list_filter.h"
#include "cli/subscribers/asking.h"

#include <iostream>

namespace clhsm::cli {
namespace {

void copy_option(const char* name, const std::optional<Bytes>& given, ByteSpan target) {
    if (!given) return;
    if (given->size() != target.size())
        throw std::runtime_error(std::string(name) + " needs " + std::to_string(2 * target.size()) + " hex digits");
    std::ranges::copy(*given, target.begin());
}

// TS 24.301 section 9.9.3.32.
Bytes plmn_id_of(std::string_view text) {
    const std::string mcc(take_until(text, '-'));
    if (mcc.size() != 3 || text.size() < 2 || text.size() > 3 || !parse_number(mcc) || !parse_number(text))
        throw std::runtime_error("for EPS, --network needs the MCC and the MNC, as in 001-01");
    return hex(std::string{mcc[1], mcc[0], text.size() == 3 ? text[2] : 'f', mcc[2], text[1], text[0]});
}

void describe(clhsm_arpf_kind kind, const clhsm_arpf_answer& answer, Document& line) {
    if (kind == CLHSM_ARPF_RESYNC) {
        line["sqn"] = to_hex(answer.sqn);
        return;
    }
    const ByteView key = answer.key;
    line["rand"] = to_hex(answer.rand);
    line["autn"] = to_hex(answer.autn);
    line[kind == CLHSM_ARPF_5G_AKA ? "xres_star" : "xres"] = to_hex(ByteView(answer.xres).first(answer.xres_size));
    if (kind == CLHSM_ARPF_5G_AKA || kind == CLHSM_ARPF_EPS) {
        line[kind == CLHSM_ARPF_EPS ? "kasme" : "kausf"] = to_hex(key);
    } else {
        line[kind == CLHSM_ARPF_UMTS ? "ck" : "ck_prime"] = to_hex(key.first(16));
        line[kind == CLHSM_ARPF_UMTS ? "ik" : "ik_prime"] = to_hex(key.last(16));
    }
}

ExitStatus answer_each(const VectorOptions& options, clhsm_arpf_kind kind, const Bytes& network) {
    clhsm_arpf_request request{};
    copy_option("--sqn", options.sqn, request.sqn);
    copy_option("--amf", options.amf, request.amf);
    copy_option("--rand", options.rand, request.rand);
    copy_option("--auts", options.auts, request.auts);
    if (kind < CLHSM_ARPF_UMTS && (request.amf[0] & 0x80) == 0)
        std::cerr << "clhsm: a phone refuses such a vector unless the first bit of --amf is set, as in 8000\n";
    const clhsm_arpf_context context{kind,           options.storage_key.c_str(), nullptr, network.data(),
                                     network.size(), options.rand ? 1 : 0};
    InputFile input(options.file);
    const ArpfToken token(options);
    // A request with no keys fails for that alone, unless something is wrong that every record would meet.
    if (const auto tried = token.answer(context, {&request, 1}); tried.all.front().status != CLHSM_ARPF_BAD_RECORD)
        throw std::runtime_error(tried.reason);

    const auto transform = [&](std::span<const std::string_view> lines, const Reply& reply) {
        std::vector<Document> replies(lines.size(), Document::object());
        std::vector<Record> records;
        std::vector<std::string> own_labels;
        for (std::size_t i = 0; i < lines.size(); i++) {
            try {
                const Document document = parse_document(lines[i]);
                replies[i]["supi"] = supi_in(document);
                Record record(document);
                if (record.is_plain()) throw std::invalid_argument("its keys are not wrapped");
                own_labels.push_back(std::exchange(record.storage_key, options.storage_key));
                records.push_back(std::move(record));
            } catch (const std::invalid_argument& fault) {
                replies[i]["error"] = fault.what();
            }
        }
        const std::vector<Asked> asked = ask_all(token, context, request, records);
        std::size_t next = 0;
        for (Document& line : replies) {
            if (!line.contains("error")) {
                const std::string& label = own_labels[next];
                const Asked& one = asked[next++];
                if (one.reason.empty()) describe(kind, one.answer, line);
                if (!one.reason.empty())
                    line["error"] = one.reason + (label != options.storage_key ? "; it names " + in_quotes(label) : "");
            }
            reply(line.contains("error"), line.dump());
        }
    };
    const std::size_t refused =
        filter_list(input, [&] { return transform; }, {.words_own_refusals = true, .form = {65536}});
    return refused == 0 ? all_good : some_refused;
}

} // namespace

ExitStatus subscriber_vector(const VectorOptions& options) {
    if (options.kind == "umts") return answer_each(options, CLHSM_ARPF_UMTS, {});
    if (options.kind == "eps") return answer_each(options, CLHSM_ARPF_EPS, plmn_id_of(options.network));
    if (options.network.empty())
        throw std::runtime_error("--network is required, as in 5G:mnc001.mcc001.3gppnetwork.org");
    if (options.kind == "5g-aka" && !options.network.starts_with("5G:"))
        std::cerr << "clhsm: a phone derives its keys with a name such as 5G:mnc001.mcc001.3gppnetwork.org\n";
    return answer_each(options, options.kind == "5g-aka" ? CLHSM_ARPF_5G_AKA : CLHSM_ARPF_EAP_AKA_PRIME,
                       to_bytes(bytes_of(options.network)));
}

ExitStatus subscriber_resync(const VectorOptions& options) { return answer_each(options, CLHSM_ARPF_RESYNC, {}); }

} // namespace clhsm::cli
