#include "network/wire/stream.h"

#include "support/text.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

namespace clhsm::network {
namespace {

constexpr std::size_t record_buffer_size = 100000;

// The program that has loaded the module must not find these errors in its queue.
[[noreturn]] void throw_tls_error(const char* reason = nullptr) {
    if (reason == nullptr) reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    throw ConnectionError(std::string("TLS failed: ") + (reason != nullptr ? reason : "the connection has ended"));
}

} // namespace

std::shared_ptr<SSL_CTX> make_tls_context(const Credentials& own, Side side) {
    std::shared_ptr<SSL_CTX> made(SSL_CTX_new(TLS_method()), SSL_CTX_free);
    SSL_CTX* context = made.get();
    if (context == nullptr || SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) != 1 ||
        SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384") != 1 ||
        SSL_CTX_use_certificate(context, parse_certificate(own.certificate).get()) != 1 ||
        SSL_CTX_use_PrivateKey(context, parse_private_key(own.key).get()) != 1 ||
        X509_STORE_add_cert(SSL_CTX_get_cert_store(context), parse_certificate(own.authority).get()) != 1 ||
        (side == Side::client && X509_VERIFY_PARAM_set1_host(SSL_CTX_get0_param(context), member_host_name, 0) != 1))
        throw_tls_error();
    X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(context), X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN); // the other side has the authority's certificate
    SSL_CTX_set_num_tickets(context, 0);               // so that every handshake checks both certificates
    SSL_CTX_set_options(context, SSL_OP_CLEANSE_PLAINTEXT);
    return made;
}

Stream::~Stream() {
    if (tls_ == nullptr) return;
    const auto no_fork = hold_off_forks();
    SSL_free(tls_);
    BIO_free(records_);
}

void Stream::start_tls(SSL_CTX& context, Side side) {
    const auto no_fork = hold_off_forks();
    BIO* inner = nullptr;
    tls_ = SSL_new(&context);
    if (tls_ == nullptr || BIO_new_bio_pair(&inner, record_buffer_size, &records_, record_buffer_size) != 1)
        throw_tls_error();
    SSL_set_bio(tls_, inner, inner);
    (side == Side::client ? SSL_set_connect_state : SSL_set_accept_state)(tls_);
}

// SSL_get_error would take an error that the host program had left in the queue for this connection's.
void Stream::require_sound_tls() {
    if (SSL_want_read(tls_) || SSL_want_write(tls_)) return;
    const long verdict = SSL_get_verify_result(tls_);
    throw_tls_error(verdict == X509_V_ERR_HOSTNAME_MISMATCH ? "its certificate is not a member's"
                    : verdict != X509_V_OK                  ? X509_verify_cert_error_string(verdict)
                                                            : nullptr);
}

bool Stream::shake_hands() {
    const auto no_fork = hold_off_forks();
    do {
        const bool is_done = SSL_do_handshake(tls_) == 1;
        send_records({Clock::now()}); // a new socket has room for a whole handshake
        if (is_done) return true;
        require_sound_tls();
    } while (receive_records());
    return false;
}

std::string Stream::peer_fingerprint() const {
    if (tls_ == nullptr) return {};
    const auto no_fork = hold_off_forks();
    const X509* certificate = SSL_get0_peer_certificate(tls_);
    Bytes digest(32);
    if (certificate == nullptr || X509_digest(certificate, EVP_sha256(), digest.data(), nullptr) != 1)
        throw_tls_error();
    return to_hex(digest);
}

void Stream::send_raw(ByteView bytes, const Timeouts& timeouts) {
    while (!bytes.empty()) {
        const ssize_t sent = ::send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN) throw_system_error();
        if (sent < 0) socket_.wait(POLLOUT, timeouts);
        if (sent > 0) bytes = bytes.subspan(static_cast<std::size_t>(sent));
    }
}

std::size_t Stream::receive_raw(ByteSpan room) {
    const ssize_t size = recv(socket_.number(), room.data(), room.size(), 0);
    if (size == 0) throw ConnectionError("it has closed the connection");
    if (size < 0 && errno != EAGAIN) throw_system_error();
    return size < 0 ? 0 : static_cast<std::size_t>(size);
}

void Stream::send_records(const Timeouts& timeouts) {
    char* start = nullptr;
    for (int size = 0; (size = BIO_nread(records_, &start, INT_MAX)) > 0;)
        send_raw(bytes_of({start, static_cast<std::size_t>(size)}), timeouts);
}

bool Stream::receive_records() {
    char* start = nullptr;
    const int room = BIO_nwrite0(records_, &start);
    if (room <= 0) throw_tls_error("its records are too long");
    const std::size_t size = receive_raw({reinterpret_cast<std::uint8_t*>(start), static_cast<std::size_t>(room)});
    return size != 0 && BIO_nwrite(records_, &start, static_cast<int>(size)) > 0;
}

void Stream::send(ByteView bytes, const Timeouts& timeouts) {
    if (tls_ == nullptr) return send_raw(bytes, timeouts);
    for (bool is_done = false; !is_done; send_records(timeouts)) {
        std::size_t written = 0;
        is_done = SSL_write_ex(tls_, bytes.data(), bytes.size(), &written) == 1;
        if (!is_done && !SSL_want_write(tls_)) throw_tls_error();
    }
}

std::size_t Stream::receive(ByteSpan room, const Timeouts& timeouts, Clock::duration spin) {
    for (const Deadline sleeps_at = Clock::now() + spin;;) {
        std::size_t size = 0;
        if (tls_ == nullptr) {
            size = receive_raw(room);
        } else if (SSL_read_ex(tls_, room.data(), room.size(), &size) != 1) {
            if (!SSL_want_read(tls_)) throw_tls_error();
            if (receive_records()) continue;
        }
        if (size != 0) return size;
        if (Clock::now() < sleeps_at) {
            sched_yield(); // the other side may be waiting for this very core
        } else {
            socket_.wait(POLLIN, timeouts);
        }
    }
}

} // namespace clhsm::network
