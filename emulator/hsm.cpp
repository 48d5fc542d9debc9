#include "emulator/hsm.h"

#include "support/paths.h"

namespace clhsm::emulator {

Hsm::Hsm(const std::filesystem::path& home, host::Settings settings) : engine_(std::move(settings)), store_(home) {
    slots();
}

std::filesystem::path Hsm::home_from_environment() {
    std::filesystem::path home = clhsm_home();
    require(!home.empty(), CKR_GENERAL_ERROR, "this user has no home directory, so CLHSM_HOME must be set");
    return home;
}

std::vector<CK_SLOT_ID> Hsm::slots() {
    std::vector<CK_SLOT_ID> found = Store::Transaction(store_, Store::Access::read).slots();
    found.push_back(found.empty() ? 0 : found.back() + 1);
    for (const CK_SLOT_ID slot : found) {
        const std::lock_guard lock(mutex_);
        if (!partitions_.contains(slot)) partitions_.emplace(slot, std::make_unique<Partition>(store_, slot, handles_));
    }
    return found;
}

Partition& Hsm::partition(CK_SLOT_ID slot) {
    const auto find = [&] {
        const std::shared_lock lock(mutex_);
        const auto found = partitions_.find(slot);
        return found == partitions_.end() ? nullptr : found->second.get();
    };
    if (find() == nullptr) slots(); // it may be new
    Partition* found = find();
    if (found == nullptr) throw Error(CKR_SLOT_ID_INVALID, "there is no such slot");
    return *found;
}

CK_SESSION_HANDLE Hsm::open_session(CK_SLOT_ID slot, bool can_write) {
    const auto opened = std::make_shared<Session>(partition(slot), Caller{handles_.next(), can_write});
    opened->partition().open_session(opened->caller());
    const std::lock_guard lock(mutex_);
    return sessions_.emplace(opened->caller().session, opened).first->first;
}

std::shared_ptr<Session> Hsm::session(CK_SESSION_HANDLE handle) const {
    const std::shared_lock lock(mutex_);
    const auto found = sessions_.find(handle);
    require(found != sessions_.end(), CKR_SESSION_HANDLE_INVALID, "there is no such session");
    return found->second;
}

std::vector<std::shared_ptr<Session>> Hsm::sessions_of(const Partition& partition) const {
    const std::shared_lock lock(mutex_);
    std::vector<std::shared_ptr<Session>> found;
    for (const auto& entry : sessions_) {
        if (&entry.second->partition() == &partition) found.push_back(entry.second);
    }
    return found;
}

bool Hsm::try_close(CK_SESSION_HANDLE handle) {
    std::unique_lock lock(mutex_);
    const auto node = sessions_.extract(handle);
    lock.unlock();
    if (node) node.mapped()->partition().close_session(node.mapped()->caller());
    return !node.empty();
}

void Hsm::close_session(CK_SESSION_HANDLE handle) {
    require(try_close(handle), CKR_SESSION_HANDLE_INVALID, "there is no such session");
}

void Hsm::close_sessions(CK_SLOT_ID slot) {
    for (const auto& open : sessions_of(partition(slot))) try_close(open->caller().session);
}

void Hsm::logout(Partition& partition) {
    partition.logout();
    for (const auto& open : sessions_of(partition)) open->cancel(CKF_DECRYPT | CKF_SIGN);
}

void* Hsm::allocate_buffer(std::size_t size) {
    const std::shared_ptr<std::uint8_t> buffer = engine_.allocate(size);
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
