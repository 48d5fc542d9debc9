#include "cli/access/arpf_token.h"

#include "cli/access/library_call.h"

namespace clhsm::cli {

ArpfToken::ArpfToken(const TokenOptions& options) : address_(options) {
    const std::optional<Secret> pin = address_.read_pin(options);
    clhsm_arpf* made = nullptr;
    call_library(clhsm_arpf_new, address_.uri.c_str(), pin_pointer(pin), pin ? pin->size() : 0, &made);
    arpf_.reset(made);
    call_library(clhsm_arpf_connect, arpf_.get());
}

std::vector<clhsm_arpf_key> ArpfToken::wrap(const std::string& storage_key, const clhsm_arpf_source* source,
                                            std::span<const clhsm_arpf_key> keys) const {
    std::vector<clhsm_arpf_key> wrapped(keys.size());
    std::array<char, 1024> reason{};
    const clhsm_arpf_status status = clhsm_arpf_wrap(arpf_.get(), storage_key.c_str(), source, keys.data(),
                                                     wrapped.data(), keys.size(), reason.data(), reason.size());
    if (status > CLHSM_ARPF_BAD_RECORD) {
        throw std::runtime_error(reason.data() +
                                 std::string(status < CLHSM_ARPF_UNAVAILABLE
                                                 ? "; `clhsm subscriber storage-key` and `transport-key` make such keys"
                                                 : ""));
    }
    return wrapped;
}

ArpfToken::Answers ArpfToken::answer(const clhsm_arpf_context& context,
                                     std::span<const clhsm_arpf_request> requests) const {
    std::vector<clhsm_arpf_answer> answers(requests.size());
    std::array<char, 1024> reason{};
    if (clhsm_arpf_answer_all(arpf_.get(), &context, requests.data(), answers.data(), requests.size(), reason.data(),
                              reason.size()) >= CLHSM_ARPF_UNAVAILABLE)
        throw std::runtime_error(reason.data());
    return {std::move(answers), reason.data()};
}

} // namespace clhsm::cli
