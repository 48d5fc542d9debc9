#include "cli/commands/suci.h"
#include "clhsm/sidf.h"
#include "cli/access/connection.h"
#include "cli/access/library_call.h"
#include "cli/access/token_uri.h"
#include "cli/input/encodings.h"
#include "cli/input/identifier_search.h"
#include "cli/output/list_filter.h"
#include "clients/suci/concealment.h"
#include "support/handles.h"
#include "support/text.h"

#include <future>

namespace clhsm::cli {
namespace {

constexpr std::array<std::string_view, 1> suci_columns{"SUCI"};
constexpr std::array<std::string_view, 2> supi_columns{"SUPI", "IMSI"};

ExitStatus filter(InputFile& input, const ListForm& form, const std::function<Transform()>& make_transform) {
    return filter_list(input, make_transform, {.form = form}) == 0 ? all_good : some_refused;
}

// A mobile identity comes in hex, as a protocol analyser copies it: perhaps with the length before it, and with the
// IEI before that (TS 24.501 section 9.11.3.4). No SUCI in text starts with a hex digit.
std::optional<Bytes> mobile_identity_in(std::string_view line) {
    std::optional<Bytes> bytes = !line.empty() && hex_digit(line.front()) >= 0 ? bytes_of_line(line) : std::nullopt;
    if (!bytes || bytes->size() < 4) return bytes;
    const auto is_suci_at = [&](std::size_t at) { return ((*bytes)[at] & 7) == 1; };
    const std::size_t start = bytes->front() == 0x77 ? 3 : 2;
    const bool has_length = std::size_t{(*bytes)[start - 2]} * 256 + (*bytes)[start - 1] == bytes->size() - start;
    // Only an NAI is long enough for a length that starts as a SUCI does.
    if (has_length && is_suci_at(start) && (!is_suci_at(0) || text_of(*bytes).substr(start + 1).starts_with("type")))
        bytes->erase(bytes->begin(), bytes->begin() + static_cast<std::ptrdiff_t>(start));
    return bytes;
}

void add_line(clhsm_sidf_batch* batch, std::string_view line) {
    const std::optional<Bytes> identity = mobile_identity_in(line);
    const ByteView suci = identity ? ByteView(*identity) : bytes_of(line);
    if (clhsm_sidf_batch_add(batch, identity ? CLHSM_SIDF_MOBILE_IDENTITY : CLHSM_SIDF_TEXT, suci.data(),
                             suci.size()) != CLHSM_SIDF_OK)
        throw std::bad_alloc();
}

Transform deconcealing(clhsm_sidf* sidf) {
    const std::shared_ptr<clhsm_sidf_batch> batch(clhsm_sidf_batch_new(sidf), clhsm_sidf_batch_free);
    return [batch](std::span<const std::string_view> lines, const Reply& reply) {
        clhsm_sidf_batch_clear(batch.get());
        for (const std::string_view line : lines) add_line(batch.get(), line);
        call_library(clhsm_sidf_batch_run, batch.get());
        for (std::size_t line = 0; line < lines.size(); line++) {
            const char* text = nullptr;
            std::size_t size = 0;
            const clhsm_sidf_status status = clhsm_sidf_batch_answer(batch.get(), line, &text, &size);
            reply(status != CLHSM_SIDF_OK, {text, size});
        }
    };
}

// While the host computes on every core, a GPU takes five times as long to start. So a file that would take the host
// many seconds waits a little for it, though not for a first build of the kernels.
std::future<void> warm_up_for(const InputFile& input, clhsm_sidf* sidf) {
    if (input.size().value_or(0) < std::size_t{128} << 20) return {};
    std::future<void> ready = std::async(std::launch::async, [sidf] { clhsm_sidf_warm_up(sidf, nullptr, 0); });
    ready.wait_for(std::chrono::seconds(2));
    return ready;
}

// Id 0 is the null scheme's (TS 23.003 section 2.2B). But if someone has stored a key there, they expect
// concealment, and must never get a SUPI in the clear.
bool means_null_scheme(const client::Module& module, const SuciEncryptOptions& options) {
    if (options.key_id.value() != 0 || !options.label.empty()) return false;
    const std::vector<client::Token> tokens = module.tokens();
    if (options.partition.empty() && !tokens.front().is_initialized()) return true;
    return client::find_keys(Connection(module, options).session(), CKO_PUBLIC_KEY, 0, client::SigningKeys::included)
        .empty();
}

} // namespace

ExitStatus suci_decrypt(const SuciDecryptOptions& options) {
    InputFile input(options.file);
    TokenAddress address(options);
    if (options.mnc_digits != 0) address.add("x-mnc-digits", std::to_string(options.mnc_digits));
    const std::optional<Secret> pin = address.read_pin(options);
    clhsm_sidf* made = nullptr;
    call_library(clhsm_sidf_new, address.uri.c_str(), pin_pointer(pin), pin ? pin->size() : 0, &made);
    const Handle<clhsm_sidf, clhsm_sidf_free> sidf(made);
    call_library(clhsm_sidf_connect, sidf.get());
    [[maybe_unused]] const std::future<void> warming = warm_up_for(input, sidf.get());
    return filter(input, {.find = find_suci, .column_names = suci_columns}, [&] { return deconcealing(sidf.get()); });
}

ExitStatus suci_encrypt(const SuciEncryptOptions& options) {
    InputFile input(options.file);
    const client::Module module(client::bundled_module());
    client::Concealment how{.key_id = options.key_id.value(),
                            .mnc_digits = options.mnc_digits,
                            .routing_indicator = options.routing_indicator};
    std::optional<Connection> connection;
    if (!means_null_scheme(module, options)) {
        const Connection& opened = connection.emplace(module, options);
        how.session = &opened.session();
        how.public_key = opened.public_key(how.key_id, options.label);
    }
    const auto concealing = [&](std::span<const std::string_view> lines, const Reply& reply) {
        for (const client::Answer& answer : client::conceal(how, lines)) reply(answer.is_refusal, answer.text);
    };
    return filter(input, {.find = find_supi, .column_names = supi_columns}, [&] { return concealing; });
}

} // namespace clhsm::cli
