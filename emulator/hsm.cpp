#include "emulator/hsm.h"

#include "support/paths.h"

namespace clhsm::emulator {

Hsm::Hsm(const std::filesystem::path& home, host::Settings settings)
    : Hsm(std::make_shared<Appliance>(home, std::move(settings)), 1) {}

Hsm::Hsm(std::shared_ptr<Appliance> appliance, CK_ULONG first_handle, std::unique_ptr<PinCounter> pin_counter,
         Privileges privileges)
    : appliance_(std::move(appliance)),
      pin_counter_(std::move(pin_counter)),
      privileges_(privileges),
      object_handles_(first_handle),
      session_handles_(first_handle) {
    slots();
}

Hsm::~Hsm() {
    for (Sessions& stripe : sessions_) {
        for (const auto& entry : stripe.open) entry.second->completions().close();
    }
    for (const auto& entry : partitions_) entry.second->save_counts(Store::Patience::wait);
}

void Hsm::offer_counts() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return;
    for (const auto& entry : partitions_) entry.second->save_counts(Store::Patience::give_up);
}

std::vector<Partition*> Hsm::known_partitions() {
    std::vector<Partition*> known;
    const std::lock_guard lock(mutex_);
    known.reserve(partitions_.size());
    for (const auto& entry : partitions_) known.push_back(entry.second.get());
    return known;
}

std::filesystem::path Hsm::home_from_environment() {
    std::filesystem::path home = clhsm_home();
    require(!home.empty(), CKR_GENERAL_ERROR, "this user has no home directory, so CLHSM_HOME must be set");
    return home;
}

std::vector<CK_SLOT_ID> Hsm::slots() {
    const auto stored = Store::Transaction(appliance_->store(), Store::Access::read).partitions();
    std::vector<CK_SLOT_ID> found;
    const auto list = [&](CK_SLOT_ID slot, const std::optional<PartitionRecord>& record) {
        found.push_back(slot);
        const std::lock_guard lock(mutex_);
        if (!partitions_.contains(slot))
            partitions_.emplace(slot, std::make_unique<Partition>(*appliance_, slot, record, object_handles_,
                                                                  pin_counter_.get(), privileges_));
    };
    for (const auto& [slot, record] : stored) {
        if (!record.is_deleted) list(slot, record);
    }
    list(stored.empty() ? 0 : stored.rbegin()->first + 1, std::nullopt);
    return found;
}

Partition& Hsm::partition(CK_SLOT_ID slot) {
    const auto find = [&] {
        const std::lock_guard lock(mutex_);
        const auto found = partitions_.find(slot);
        return found == partitions_.end() ? nullptr : found->second.get();
    };
    if (find() == nullptr) slots(); // it may be new
    Partition* found = find();
    if (found == nullptr) throw Error(CKR_SLOT_ID_INVALID, "there is no such slot");
    return *found;
}

CK_SESSION_HANDLE Hsm::open_session(CK_SLOT_ID slot, bool can_write, bool is_asynchronous) {
    const Caller caller{session_handles_.next(), can_write};
    adopt_session(slot, caller, is_asynchronous);
    return caller.session;
}

void Hsm::adopt_session(CK_SLOT_ID slot, const Caller& caller, bool is_asynchronous) {
    const auto opened = std::make_shared<Session>(engine(), partition(slot), caller, is_asynchronous);
    opened->partition().open_session(caller);
    Sessions& stripe = sessions_.of(caller.session);
    const std::lock_guard lock(stripe.mutex);
    stripe.open.emplace(caller.session, opened);
}

std::shared_ptr<Session> Hsm::find_session(CK_SESSION_HANDLE handle) {
    Sessions& stripe = sessions_.of(handle);
    const std::lock_guard lock(stripe.mutex);
    const auto found = stripe.open.find(handle);
    return found != stripe.open.end() ? found->second : nullptr;
}

std::shared_ptr<Session> Hsm::session(CK_SESSION_HANDLE handle) {
    std::shared_ptr<Session> found = find_session(handle);
    require(found != nullptr, CKR_SESSION_HANDLE_INVALID, "there is no such session");
    return found;
}

std::size_t Hsm::session_count() {
    std::size_t count = 0;
    for (Sessions& stripe : sessions_) {
        const std::lock_guard lock(stripe.mutex);
        count += stripe.open.size();
    }
    return count;
}

std::vector<std::shared_ptr<Session>> Hsm::sessions_of(const Partition& partition) {
    std::vector<std::shared_ptr<Session>> found;
    for (Sessions& stripe : sessions_) {
        const std::lock_guard lock(stripe.mutex);
        for (const auto& entry : stripe.open) {
            if (&entry.second->partition() == &partition) found.push_back(entry.second);
        }
    }
    return found;
}

bool Hsm::try_close(CK_SESSION_HANDLE handle) {
    Sessions& stripe = sessions_.of(handle);
    std::unique_lock lock(stripe.mutex);
    const auto node = stripe.open.extract(handle);
    lock.unlock();
    if (node.empty()) return false;
    node.mapped()->completions().close();
    node.mapped()->partition().close_session(node.mapped()->caller());
    return true;
}

void Hsm::close_session(CK_SESSION_HANDLE handle) {
    require(try_close(handle), CKR_SESSION_HANDLE_INVALID, "there is no such session");
}

void Hsm::close_sessions(CK_SLOT_ID slot) {
    for (const auto& open : sessions_of(partition(slot))) try_close(open->caller().session);
}

void Hsm::logout(Partition& partition, const Dialect& dialect) {
    partition.logout(dialect);
    for (const auto& open : sessions_of(partition)) open->forget_keys();
}

std::size_t Hsm::session_bytes() {
    const std::lock_guard lock(mutex_);
    std::size_t sum = 0;
    for (const auto& entry : partitions_) sum += entry.second->view().read()->objects.session_bytes();
    return sum;
}

void* Hsm::allocate_buffer(std::size_t size) {
    const std::shared_ptr<std::uint8_t> buffer = engine().allocate(size);
    const std::lock_guard lock(mutex_);
    return buffers_.emplace(buffer.get(), buffer).first->first;
}

void Hsm::free_buffer(void* buffer) {
    std::unique_lock lock(mutex_);
    const auto node = buffers_.extract(buffer);
    lock.unlock(); // wiping takes a while
    require(!node.empty(), CKR_ARGUMENTS_BAD, "that is no buffer from AllocateBuffer");
}

} // namespace clhsm::emulator
