#include "clients/suci/concealment.h"

#include "clients/token/columns.h"

namespace clhsm::client {
namespace {

constexpr CK_MECHANISM suci_mechanism{CKM_CLHSM_SUCI, nullptr, 0};
// A compressed point and a tag.
constexpr std::size_t max_overhead = 33 + 8;

// The items that go to one key, and where each came from.
struct Group {
    PackedColumn inputs;
    std::vector<std::pair<std::size_t, HomeNetwork>> origins;

    void add(std::size_t index, HomeNetwork home, ByteView input) {
        inputs.add(input);
        origins.emplace_back(index, std::move(home));
    }

    void refuse_all(std::vector<Answer>& answers, const std::string& reason) const {
        for (const auto& origin : origins) answers[origin.first] = {true, reason};
    }
};

template <class Step>
void attempt(Answer& answer, const Step& step) {
    try {
        step();
    } catch (const Refusal& refusal) {
        answer = {true, refusal.what()};
    }
}

std::string reason_for(CK_RV status) {
    switch (status) {
    case CKR_ENCRYPTED_DATA_INVALID:
        return "wrong MAC: the SUCI is damaged, or the SIM has another public key under this id";
    case CKR_ECC_POINT_INVALID: return "invalid ephemeral public key: the point is off the curve or of low order";
    case CKR_ENCRYPTED_DATA_LEN_RANGE:
        return "the scheme output is too short for its profile, or conceals over 4,096 bytes";
    case CKR_DATA_LEN_RANGE: return "the user name is over 4,096 bytes";
    default: return "the module answered " + name_of_code(status);
    }
}

CK_OBJECT_HANDLE private_key_for(const Session& session, std::uint8_t id, Scheme profile) {
    std::vector<HomeNetworkKey> keys = find_keys(session, CKO_PRIVATE_KEY, id);
    const std::string name = "key id " + std::to_string(id);
    if (keys.empty()) throw Refusal("unknown " + name + ": the partition has no such home-network key");
    const Scheme other = keys.front().profile;
    std::erase_if(keys, [&](const HomeNetworkKey& key) { return key.profile != profile; });
    if (keys.empty())
        throw Refusal(name + " is a profile " + letter_of(other) + " key, but the SUCI uses profile " +
                      letter_of(profile));
    if (keys.size() > 1) throw Refusal("several keys have " + name);

    // A key that may not decrypt would fail the whole batch, and must only fail its own items.
    CK_MECHANISM mechanism = suci_mechanism;
    const CK_RV code = session.module()->C_DecryptInit(session.handle(), &mechanism, keys.front().handle);
    if (code == CKR_KEY_FUNCTION_NOT_PERMITTED || code == CKR_MECHANISM_INVALID)
        throw Refusal("the attributes of " + name + " forbid decrypting SUCIs");
    session.module().check(code, "use " + name);
    session.module().check(session.module()->C_DecryptInit(session.handle(), nullptr, CK_INVALID_HANDLE),
                           "use " + name);
    return keys.front().handle;
}

void deconceal_group(const Session& session, CK_OBJECT_HANDLE key, const Group& group, std::vector<Answer>& answers) {
    const Results results(session, CKF_DECRYPT, suci_mechanism, key, group.inputs, 0);
    for (std::size_t item = 0; item < group.origins.size(); item++) {
        Answer& answer = answers[group.origins[item].first];
        if (results.status(item) == CKR_OK) {
            attempt(answer,
                    [&] { answer.text = format_supi(from_plaintext(group.origins[item].second, results.at(item))); });
        } else {
            answer = {true, reason_for(results.status(item))};
        }
    }
}

} // namespace

std::vector<Answer> deconceal(const Session& session, std::span<const std::string_view> sucis) {
    std::vector<Answer> answers(sucis.size());
    std::map<std::pair<std::uint8_t, Scheme>, Group> groups;
    for (std::size_t index = 0; index < sucis.size(); index++) {
        attempt(answers[index], [&] {
            Suci suci = parse_suci(sucis[index]);
            if (suci.scheme == Scheme::null) {
                answers[index].text = format_supi(from_null_scheme(suci));
            } else {
                groups[{suci.key_id, suci.scheme}].add(index, std::move(suci.home), suci.output);
            }
        });
    }
    for (const auto& [key, group] : groups) {
        try {
            deconceal_group(session, private_key_for(session, key.first, key.second), group, answers);
        } catch (const Refusal& refusal) {
            group.refuse_all(answers, refusal.what());
        }
    }
    return answers;
}

std::vector<Answer> conceal(const Concealment& how, std::span<const std::string_view> supis) {
    const auto text_for = [&](const HomeNetwork& home, ByteView output) {
        return format_suci({home, how.routing_indicator, how.public_key.profile, how.key_id, to_bytes(output)});
    };
    std::vector<Answer> answers(supis.size());
    Group group;
    for (std::size_t index = 0; index < supis.size(); index++) {
        attempt(answers[index], [&] {
            const Supi supi = parse_supi(supis[index], how.mnc_digits);
            if (how.session == nullptr) {
                answers[index].text = text_for(supi.home, bytes_of(supi.subscriber));
            } else {
                group.add(index, supi.home, to_plaintext(supi));
            }
        });
    }
    if (how.session == nullptr) return answers;

    const Results results(*how.session, CKF_ENCRYPT, suci_mechanism, how.public_key.handle, group.inputs, max_overhead);
    for (std::size_t item = 0; item < group.origins.size(); item++) {
        const auto& [index, home] = group.origins[item];
        const CK_RV status = results.status(item);
        answers[index] =
            status == CKR_OK ? Answer{false, text_for(home, results.at(item))} : Answer{true, reason_for(status)};
    }
    return answers;
}

} // namespace clhsm::client
