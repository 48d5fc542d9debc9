#include "network/server/shared_views.h"

namespace clhsm::server {
namespace {

constexpr std::size_t most_tickets = 16384;
constexpr std::chrono::minutes idle_view_life{5};

} // namespace

SharedViews::SharedViews(std::shared_ptr<emulator::Appliance> appliance)
    : appliance_(std::move(appliance)),
      without_slot_(std::make_shared<emulator::Hsm>(appliance_, emulator::HandleSource::stored_ids)) {}

std::optional<SharedViews::View> SharedViews::find(CK_SLOT_ID slot, const v1::Login& login) {
    const emulator::Role role = login.ticket().empty() ? emulator::Role() : emulator::name_of_role(login.role()).type;
    without_slot_->partition(slot); // so that no view is kept for a slot that is not there
    const std::shared_ptr<Kept> kept = [&] {
        const std::lock_guard lock(mutex_);
        std::shared_ptr<Kept>& found = views_[{slot, role}];
        if (!found) found = std::make_shared<Kept>();
        found->last_used = host::Clock::now();
        return found;
    }();
    const emulator::Digest ticket = emulator::digest_of({bytes_of(login.ticket())});

    const std::lock_guard lock(kept->mutex);
    View& view = kept->view;
    if (!view.session || view.session->partition().role() != role) {
        try { // the client's home has the keys at hand
            const emulator::Store::Transaction probe(appliance_->store(), emulator::Store::Access::read,
                                                     emulator::Store::Patience::give_up);
        } catch (const emulator::StoreIsBusy&) {
            return std::nullopt;
        }
    }
    if (!view.session) {
        view.hsm = std::make_shared<emulator::Hsm>(appliance_, emulator::HandleSource::stored_ids);
        view.session = view.hsm->session(view.hsm->open_session(slot, true));
    }
    emulator::Partition& partition = view.session->partition();
    const std::uint64_t credentials = partition.view().credentials_version();
    if (std::exchange(kept->credentials, credentials) != credentials || kept->tickets.size() >= most_tickets)
        kept->tickets.clear();
    if (kept->tickets.contains(ticket)) return view;
    if (role && !partition.resume(*role, bytes_of(login.ticket()))) return std::nullopt;
    kept->tickets.insert(ticket);
    return view;
}

std::vector<std::shared_ptr<emulator::Hsm>> SharedViews::all() {
    std::vector<std::shared_ptr<Kept>> kept;
    {
        const std::lock_guard lock(mutex_);
        for (const auto& entry : views_) kept.push_back(entry.second);
    }
    std::vector<std::shared_ptr<emulator::Hsm>> found;
    for (const std::shared_ptr<Kept>& one : kept) {
        const std::lock_guard lock(one->mutex);
        if (one->view.hsm) found.push_back(one->view.hsm);
    }
    return found;
}

void SharedViews::drop_idle() {
    std::vector<std::shared_ptr<Kept>> idle; // destroyed after the lock is given up
    const std::lock_guard lock(mutex_);
    std::erase_if(views_, [&](const auto& entry) {
        const bool is_idle = host::Clock::now() - entry.second->last_used.load() > idle_view_life;
        if (is_idle) idle.push_back(entry.second);
        return is_idle;
    });
}

} // namespace clhsm::server
