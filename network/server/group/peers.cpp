#include "network/server/group/peers.h"

#include "network/address.h"
#include "network/server/channel.h"

#include <grpc/grpc_security_constants.h>

namespace clhsm::server {

std::string certificate_in(const std::shared_ptr<const grpc::AuthContext>& context) {
    if (!context || !context->IsPeerAuthenticated()) return {};
    const std::vector<grpc::string_ref> found = context->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME);
    return found.empty() ? std::string() : std::string(found.front().data(), found.front().size());
}

Peers::Call::Call(Peers& peers, const std::string& address, std::chrono::milliseconds patience)
    : stub(peers.channel_to(address)), peers_(peers) {
    context.set_deadline(deadline_in(patience));
    const std::lock_guard lock(peers_.mutex_);
    peers_.under_way_.insert(&context);
    if (peers_.is_closed_) context.TryCancel();
}

Peers::Call::~Call() {
    const std::lock_guard lock(peers_.mutex_);
    peers_.under_way_.erase(&context);
}

Peers::Peers(const std::optional<network::Credentials>& own) {
    if (own) credentials_ = grpc::SslCredentials({own->authority, own->key, own->certificate});
}

std::shared_ptr<grpc::Channel> Peers::channel_to(const std::string& address) {
    const network::Address parsed = network::Address::parse(address);
    if (!credentials_ || parsed.is_local())
        throw std::runtime_error("members reach each other over TCP, with a member.pem");
    const std::lock_guard lock(mutex_);
    std::shared_ptr<grpc::Channel>& channel = channels_[address];
    if (!channel) channel = make_channel("dns:///" + parsed.text(), credentials_, std::chrono::seconds(4));
    return channel;
}

void Peers::close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    for (grpc::ClientContext* context : under_way_) context->TryCancel();
}

void Peers::keep_only(const std::set<std::string>& addresses) {
    const std::lock_guard lock(mutex_);
    std::erase_if(channels_, [&](const auto& entry) { return !addresses.contains(entry.first); });
}

} // namespace clhsm::server
