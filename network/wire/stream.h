// Bytes over a socket, in the clear or under TLS. Everything here throws ConnectionError.
#pragma once

#include "network/trust/credentials.h"
#include "network/wire/descriptor.h"
#include "support/bytes.h"

#include <openssl/types.h>

namespace clhsm::network {

enum class Side { client, server };

// TLS 1.3, in which each side shows a certificate of the one authority. A server's must be a member's.
std::shared_ptr<SSL_CTX> make_tls_context(const Credentials& own, Side side);

// For one thread at a time.
class Stream {
public:
    // The socket must not block.
    explicit Stream(Descriptor socket) : socket_(std::move(socket)) {}
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    Descriptor& socket() { return socket_; }

    void start_tls(SSL_CTX& context, Side side);
    bool has_tls() const { return tls_ != nullptr; }
    // Goes as far as it can without waiting. True once the handshake is done.
    bool shake_hands();
    // Of the other side's certificate. Empty without TLS.
    std::string peer_fingerprint() const;

    void send(ByteView bytes, const Timeouts& timeouts);
    // Gives at least one byte. It keeps its core for `spin` before it sleeps.
    std::size_t receive(ByteSpan room, const Timeouts& timeouts, Clock::duration spin = {});

private:
    void send_raw(ByteView bytes, const Timeouts& timeouts);
    // Zero if nothing has arrived.
    std::size_t receive_raw(ByteSpan room);
    void send_records(const Timeouts& timeouts);
    bool receive_records();
    void require_sound_tls();

    Descriptor socket_;
    SSL* tls_ = nullptr;
    // The socket's end of TLS. OpenSSL's own use of a socket would raise SIGPIPE, and make a system call for each
    // record.
    BIO* records_ = nullptr;
};

} // namespace clhsm::network
