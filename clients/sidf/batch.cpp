#include "clients/sidf/batch.h"

namespace clhsm::sidf {

void Group::add(std::uint32_t item, ByteView output) {
    outputs.truncate(items.size()); // in case the last one failed halfway
    outputs.add(output);
    items.push_back(item);
}

void Group::clear() {
    outputs.truncate(0);
    items.clear();
}

Batch::Answer Batch::answer(std::size_t item) const {
    const Item& found = items_[item];
    if (found.text_size == 0) return {found.status, "the batch has not been run"};
    return {found.status, std::string_view(texts_).substr(found.text_start, found.text_size)};
}

void Batch::settle(Item& item, Status status, std::string_view text) {
    const std::size_t start = texts_.size();
    texts_.append(text).push_back('\0');
    item.status = status;
    item.text_start = start;
    item.text_size = text.size();
}

void Batch::add(clhsm_sidf_form form, ByteView suci) {
    if (items_.size() == items_.capacity()) items_.reserve(2 * items_.size() + 1); // so that the last step cannot fail
    Item item;
    try {
        if (suci.size() > CLHSM_SIDF_MAX_SUCI) throw client::Refusal("the SUCI is too long: the limit is 16,384 bytes");
        client::Suci read = form == CLHSM_SIDF_TEXT ? client::parse_suci(text_of(suci), mnc_digits_)
                                                    : client::parse_mobile_identity(suci, mnc_digits_);
        if (read.scheme != client::Scheme::null) {
            groups_[{read.key_id, read.scheme}].add(static_cast<std::uint32_t>(items_.size()), read.output);
            item.home = std::move(read.home);
        } else if (read.output.size() > CLHSM_SUCI_MAX_PLAINTEXT) {
            throw client::Refusal("the user name is over 4,096 bytes");
        } else {
            settle(item, CLHSM_SIDF_OK, client::format_supi(client::from_null_scheme(read)));
        }
    } catch (const client::Refusal& refusal) {
        settle(item, refusal.status(), refusal.what());
    }
    items_.push_back(std::move(item));
}

void Batch::clear() {
    // Senders choose the key ids, so not every group that was ever needed can keep its memory.
    constexpr std::size_t most_kept = 8;
    if (groups_.size() > most_kept) groups_.clear();
    for (auto& entry : groups_) entry.second.clear();
    items_.clear();
    texts_.clear();
}

void Batch::accept(std::uint32_t item, ByteView plaintext) {
    Item& opened = items_[item];
    try {
        settle(opened, CLHSM_SIDF_OK, client::format_supi(client::from_plaintext(opened.home, plaintext)));
    } catch (const client::Refusal& refusal) {
        settle(opened, refusal.status(), refusal.what());
    }
}

void Batch::refuse(std::span<const std::uint32_t> items, Status status, std::string_view reason) {
    for (const std::uint32_t item : items) settle(items_[item], status, reason);
}

} // namespace clhsm::sidf
