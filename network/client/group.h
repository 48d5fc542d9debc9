#pragma once

#include "emulator/client_settings.h"
#include "network/address.h"
#include "network/client/link.h"

namespace grpc {
class ChannelCredentials;
} // namespace grpc

namespace clhsm::remote {

// The servers that the settings name, and the ways to them. Any number of threads may call it at once.
class Group {
public:
    // It connects to none yet. Throws std::runtime_error if the settings are unusable.
    explicit Group(const emulator::ClientSettings& settings);

    bool has_several() const { return has_several_; }
    // After which a member counts as gone.
    Milliseconds silence() const { return silence_; }
    const network::Address& primary() const { return primary_; }
    // With a name's addresses as they are now.
    std::vector<network::Address> members() const;
    // For messages.
    std::string describe(const Failure& failure) const;

    // To whichever member is healthy.
    Link& any() { return *any_; }
    std::unique_ptr<Link> link_to_primary() const;
    std::unique_ptr<Link> link_to(const std::string& target) const;

private:
    std::vector<network::Address> servers_;
    network::Address primary_;
    bool has_several_ = false;
    Milliseconds silence_{};
    std::shared_ptr<grpc::ChannelCredentials> credentials_;
    std::shared_ptr<grpc::Channel> to_primary_;
    std::unique_ptr<Link> any_;
};

} // namespace clhsm::remote
