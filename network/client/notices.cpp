#include "network/client/notices.h"

#include "support/paths.h"
#include "support/whole_file.h"

namespace clhsm::remote {
namespace {

bool says_all_of(const v1::Notice& notice, const v1::Notice& other) {
    const auto& revoked = notice.revoked_members();
    return notice.promotion() >= other.promotion() &&
           std::ranges::all_of(other.revoked_members(), [&](const std::string& one) {
               return std::find(revoked.begin(), revoked.end(), one) != revoked.end();
           });
}

} // namespace

Notices::Notices(const std::optional<network::Credentials>& own, const std::filesystem::path& home) {
    if (!own) return;
    authority_ = network::parse_certificate(own->authority);
    revoked_ = own->revoked_members;
    if (!home.empty()) file_ = home / ("notices-" + network::fingerprint_of(own->authority).substr(0, 16));
    load();
}

// A line of hex for each. One that has been changed has no valid signature, and is passed over.
void Notices::load() try {
    const std::string text = read_text_if_present(file_, std::size_t{1} << 22);
    for (std::string_view rest = text; !rest.empty();) {
        const Bytes line = parse_hex(trim(take_until(rest, '\n'))).value_or(Bytes());
        v1::Signed whole;
        v1::Notice notice;
        if (whole.ParseFromString(std::string(text_of(line))) && notice.ParseFromString(whole.body()) &&
            network::is_statement_of(*authority_, "notice", whole.body(), whole.signature()))
            keep(whole, notice);
    }
} catch (const std::runtime_error&) { // the members will tell it again
}

void Notices::save() try {
    if (file_.empty() || make_private_directory(file_.parent_path())) return;
    load(); // other processes share the file
    std::string text;
    for (const auto& entry : kept_) text += to_hex(bytes_of(entry.first.SerializeAsString())) + '\n';
    write_whole_file(file_, bytes_of(text), IfPresent::replace);
} catch (const std::runtime_error&) { // many a client can write nowhere
}

bool Notices::keep(const v1::Signed& whole, const v1::Notice& notice) {
    const std::size_t known = revoked_.size();
    revoked_.insert(notice.revoked_members().begin(), notice.revoked_members().end());
    const bool has_revoked = revoked_.size() != known;
    if (!has_revoked && notice.promotion() <= signed_promotion_) return false;
    signed_promotion_ = std::max(signed_promotion_, notice.promotion());
    // A promotion with no signature may have been a thief's word.
    promotion_ = has_revoked ? signed_promotion_ : std::max(promotion_.load(), signed_promotion_);
    std::erase_if(kept_, [&](const auto& entry) { return says_all_of(notice, entry.second); });
    kept_.emplace_back(whole, notice);
    return true;
}

std::uint64_t Notices::take(const v1::Signed& whole) {
    v1::Notice notice;
    if (!notice.ParseFromString(whole.body())) return 0;
    const std::lock_guard lock(mutex_);
    const bool is_news =
        notice.promotion() > signed_promotion_ ||
        std::ranges::any_of(notice.revoked_members(), [&](const std::string& one) { return !revoked_.contains(one); });
    if (!is_news || revoked_.contains(notice.signer())) return notice.promotion();
    if (authority_ && network::is_statement_of(*authority_, "notice", whole.body(), whole.signature())) {
        if (keep(whole, notice)) save();
    } else {
        promotion_ = std::max(promotion_.load(), notice.promotion());
    }
    return notice.promotion();
}

v1::Signed Notices::latest() {
    const std::lock_guard lock(mutex_);
    for (const auto& [whole, notice] : kept_) {
        if (notice.promotion() == promotion_) return whole;
    }
    return {};
}

bool Notices::admit(const std::string& fingerprint) {
    const std::lock_guard lock(mutex_);
    if (revoked_.contains(fingerprint)) return false;
    admitted_.insert(fingerprint);
    return true;
}

bool Notices::must_reconnect() {
    const std::lock_guard lock(mutex_);
    const bool must = std::ranges::any_of(admitted_, [&](const std::string& one) { return revoked_.contains(one); });
    if (must) admitted_.clear();
    return must;
}

} // namespace clhsm::remote
