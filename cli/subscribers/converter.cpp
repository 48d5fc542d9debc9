#include "cli/subscribers/converter.h"

#include "host/crypto/library.h"
#include "reference/milenage.h"

#include <map>

namespace clhsm::cli {
namespace {

constexpr std::string_view network = "5G:mnc001.mcc001.3gppnetwork.org";
constexpr const char* plain_algorithm = "milenage"; // the only one that the cores have

} // namespace

Converter::Converter(const ArpfToken& token, std::string storage_key)
    : token_(token), storage_key_(std::move(storage_key)), challenge_{{},        {}, {0, 0, 0, 0, 0, 0x20},
                                                                      {0x80, 0}, {}, {}} {
    host::fill_random(challenge_.rand);
    const std::string key = to_hex(challenge_.rand);
    const Record trial(Document{{"encPermanentKey", key}, {"encOpcKey", key}});
    if (const std::string fault = convert({&trial, 1}).front().fault; !fault.empty())
        throw std::runtime_error("the storage key " + in_quotes(storage_key_) + " gives no vectors: " + fault);
}

std::vector<Converter::Converted> Converter::with_vectors(std::span<const Record> records) const {
    const std::vector<Asked> asked =
        ask_all(token_, {CLHSM_ARPF_5G_AKA, nullptr, nullptr, network.data(), network.size(), 1}, challenge_, records);
    std::vector<Converted> all;
    for (std::size_t i = 0; i < records.size(); i++) {
        const clhsm_arpf_answer& answer = asked[i].answer;
        all.push_back({records[i], join({answer.rand, answer.autn, answer.key, answer.xres}), asked[i].reason});
    }
    return all;
}

void Converter::wrap(const std::string* source_label, std::span<Converted* const> records) const {
    std::vector<clhsm_arpf_key> keys;
    for (const Converted* one : records) {
        for (const Record::Key& key : one->record.keys) keys.push_back(key.value);
    }
    const clhsm_arpf_source source{source_label != nullptr ? source_label->c_str() : nullptr, CLHSM_ARPF_KWP, {}};
    const std::vector<clhsm_arpf_key> wrapped =
        token_.wrap(storage_key_, source_label != nullptr ? &source : nullptr, keys);
    auto next = wrapped.begin();
    for (Converted* one : records) {
        one->record.storage_key = storage_key_;
        for (Record::Key& key : one->record.keys) {
            key.value = *next++;
            key.text = to_hex(bytes_in(key.value));
            if (key.value.size == 0) one->fault = std::string(key.path) + " does not unwrap";
        }
    }
}

std::vector<Converter::Converted> Converter::convert(std::span<const Record> records) const {
    std::vector<Record> wrapped;
    std::ranges::remove_copy_if(records, std::back_inserter(wrapped), &Record::is_plain);
    std::vector<Converted> wrapped_before = with_vectors(wrapped);
    auto next_wrapped = wrapped_before.begin();
    reference::Milenage milenage(Bytes(16));
    std::vector<Converted> all;
    for (const Record& record : records) {
        if (!record.is_plain()) {
            all.push_back(std::move(*next_wrapped++));
        } else if (record.keys[0].value.size != 16 || record.keys[1].value.size != 16) {
            all.push_back({record, {}, "its plain keys are not Milenage's"});
        } else {
            const auto quintet =
                milenage.vector(bytes_in(record.keys[0].value), bytes_in(record.keys[1].value), !record.has_op,
                                challenge_.rand, join({challenge_.sqn, challenge_.amf}));
            all.push_back({record, to_bytes(milenage.for_5g(quintet, challenge_.amf, network))});
            all.back().record.algorithm = std::string(plain_algorithm) + (record.has_op ? ",op" : "");
        }
    }

    std::map<std::optional<std::string>, std::vector<Converted*>> by_source;
    for (Converted& one : all) {
        if (one.fault.empty())
            by_source[one.record.is_plain() ? std::nullopt : std::optional(one.record.storage_key)].push_back(&one);
    }
    for (const auto& [label, members] : by_source) {
        wrap(label ? &*label : nullptr, members);
        wrapped.clear();
        for (const Converted* one : members) wrapped.push_back(one->record);
        const std::vector<Converted> after = with_vectors(wrapped);
        for (std::size_t i = 0; i < members.size(); i++) {
            if (members[i]->fault.empty() && after[i].vector != members[i]->vector)
                members[i]->fault = after[i].fault.empty() ? "the token gives another vector for it" : after[i].fault;
        }
    }
    return all;
}

Document changed_fields(const Record& before, const Record& after) {
    Document fields{{label_field, after.storage_key}};
    if (before.is_plain()) fields[algorithm_field] = plain_algorithm;
    for (const Record::Key& key : after.keys) fields[std::string(key.path)] = key.text;
    return fields;
}

} // namespace clhsm::cli
