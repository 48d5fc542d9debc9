#pragma once

#include "network/client/notices.h"

namespace grpc {
class ChannelCredentials;
} // namespace grpc

namespace clhsm::remote {

// They admit any member of the client's authority that the notices do not name as revoked.
std::shared_ptr<grpc::ChannelCredentials> credentials_for(const network::Credentials& own,
                                                          const std::shared_ptr<Notices>& notices);

} // namespace clhsm::remote
