#include "network/server/follower.h"

#include "emulator/mirror.h"
#include "network/channel.h"
#include "network/server/log.h"
#include "network/trust/authority.h"
#include "network/trust/registry.h"
#include "support/text.h"
#include "support/whole_file.h"

namespace clhsm::server {

Follower::Follower(const Settings& settings, emulator::Store& store)
    : home_(settings.home),
      store_(store),
      primary_(network::make_channel(
          settings.primary.value().target(),
          network::channel_credentials(network::Credentials::read(network::member_file(settings.home))),
          std::chrono::seconds(10), false)) {
    write_whole_file(store.follower_mark(), bytes_of(settings.primary.value().text() + "\n"), IfPresent::replace);
    follow_once();
    thread_ = std::thread([this] { follow(); });
}

Follower::~Follower() {
    {
        const std::lock_guard lock(mutex_);
        is_stopping_ = true;
        if (under_way_ != nullptr) under_way_->TryCancel();
    }
    stopped_.notify_all();
    thread_.join();
}

// Revocations come first, and a partition that cannot be taken does not hold up the others.
void Follower::take(const v1::StatePiece& whole) {
    network::parse_registry(whole.clients());
    if (whole.clients() != network::read_registry(home_))
        write_whole_file(network::registry_file(home_), bytes_of(whole.clients()), IfPresent::replace);
    std::string faults;
    for (const emulator::SavedPartition& saved : emulator::read_saved_partitions(bytes_of(whole.partitions()))) {
        try {
            if (mirror_partition(store_, saved))
                log(Level::info, "synchronised", {{"slot", std::to_string(saved.slot)}});
        } catch (const std::runtime_error& error) {
            append_item(faults, "; ", error.what());
        }
    }
    if (!faults.empty()) throw std::runtime_error(faults);
}

void Follower::follow_once() try {
    grpc::ClientContext context;
    const auto publish = [&](grpc::ClientContext* now) {
        const std::lock_guard lock(mutex_);
        under_way_ = now;
        return !is_stopping_;
    };
    const ScopeExit withdraw([&] { publish(nullptr); });
    if (!publish(&context)) return;

    v1::FollowRequest request;
    request.set_state(std::exchange(state_, {}));
    const auto reader = primary_.Follow(&context, request);
    v1::StatePiece whole;
    std::string partitions;
    while (reader->Read(&whole)) partitions += whole.partitions();
    const grpc::Status status = reader->Finish();
    if (!publish(nullptr)) return;
    if (!status.ok()) throw std::runtime_error("the primary cannot be followed: " + status.error_message());
    whole.set_partitions(std::move(partitions));
    take(whole);
    state_ = whole.state();
    last_fault_.clear();
    if (!is_in_step_.exchange(true)) log(Level::info, "in-step");
} catch (const std::exception& error) {
    is_in_step_ = false;
    if (std::exchange(last_fault_, error.what()) != error.what())
        log(Level::error, "out-of-step", {{"reason", error.what()}});
}

void Follower::follow() {
    std::unique_lock lock(mutex_);
    while (!stopped_.wait_for(lock, std::chrono::milliseconds(is_in_step_ ? 20 : 1000), [&] { return is_stopping_; })) {
        lock.unlock();
        follow_once();
        lock.lock();
    }
}

} // namespace clhsm::server
