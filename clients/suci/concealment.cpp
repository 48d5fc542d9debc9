#include "clients/suci/concealment.h"

#include "clients/token/columns.h"

namespace clhsm::client {

std::vector<Answer> conceal(const Concealment& how, std::span<const std::string_view> supis) {
    const auto text_for = [&](const HomeNetwork& home, ByteView output) {
        return format_suci({home, how.routing_indicator, how.public_key.profile, how.key_id, to_bytes(output)});
    };
    std::vector<Answer> answers(supis.size());
    PackedColumn plaintexts;
    std::vector<std::pair<std::size_t, HomeNetwork>> origins;
    for (std::size_t index = 0; index < supis.size(); index++) {
        try {
            const Supi supi = parse_supi(supis[index], how.mnc_digits);
            if (how.session == nullptr) {
                answers[index].text = text_for(supi.home, bytes_of(supi.subscriber));
            } else {
                plaintexts.add(to_plaintext(supi));
                origins.emplace_back(index, supi.home);
            }
        } catch (const Refusal& refusal) {
            answers[index] = {true, refusal.what()};
        }
    }
    if (how.session == nullptr) return answers;

    const std::size_t most_added = is_quantum_safe(how.public_key.profile) ? 1568 + 16 : 33 + 8;
    const Results results(*how.session, CKF_ENCRYPT, {CKM_CLHSM_SUCI, nullptr, 0}, how.public_key.handle, plaintexts,
                          most_added);
    for (std::size_t item = 0; item < origins.size(); item++) {
        const auto& [index, home] = origins[item];
        const CK_RV status = results.status(item);
        if (status == CKR_OK) {
            answers[index].text = text_for(home, results.at(item));
        } else {
            answers[index] = {true, status == CKR_DATA_LEN_RANGE ? "the user name is over 4,096 bytes"
                                                                 : "the module answered " + name_of_code(status)};
        }
    }
    return answers;
}

} // namespace clhsm::client
