#include "network/server/listener.h"

#include "support/text.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace clhsm::server {
namespace {

using namespace std::chrono_literals;
using network::Clock;
using network::Descriptor;
using network::SocketAddress;

// Past this, the oldest make room, so peers that say nothing cannot keep others out or use up the descriptors.
constexpr std::size_t most_arrivals = 2048;

// A socket that an earlier server has left behind is removed, and nothing else is.
void clear_path(const std::string& path, const SocketAddress& address) {
    const Descriptor probe([&] { return address.open_socket(); });
    if (connect(probe.number(), address.data(), address.size()) == 0 || errno == EAGAIN)
        throw std::runtime_error("another server is listening on " + in_quotes(path));
    if (std::filesystem::exists(path) && !std::filesystem::is_socket(path))
        throw std::runtime_error(in_quotes(path) + " is no socket, and is left as it is");
    unlink(path.c_str());
}

// Nothing, with errno set, if it cannot be had.
std::optional<Descriptor> bound_to(const SocketAddress& address) {
    const int number = address.open_socket();
    if (number < 0) return std::nullopt;
    Descriptor socket([&] { return number; });
    const int yes = 1;
    const int no = 0;
    setsockopt(number, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    if (address.family() == AF_INET6) setsockopt(number, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
    if (bind(number, address.data(), address.size()) != 0 || listen(number, SOMAXCONN) != 0) return std::nullopt;
    return socket;
}

} // namespace

Listener::Port::~Port() {
    if (!path.empty()) unlink(path.c_str());
}

Listener::Listener(const std::vector<network::Address>& addresses, mode_t socket_mode) {
    for (const network::Address& address : addresses) listen_on(address, socket_mode);
}

// A name gets all of its addresses that this machine has. Either way of saying "anywhere" gets both IPv6 and IPv4.
void Listener::listen_on(const network::Address& address, mode_t socket_mode) {
    const bool is_anywhere = address.host == "0.0.0.0" || address.host == "[::]";
    std::vector<SocketAddress> places = address.socket_addresses();
    if (is_anywhere) {
        places = {network::Address{{}, "[::]", address.port}.socket_addresses().at(0),
                  network::Address{{}, "0.0.0.0", address.port}.socket_addresses().at(0)};
    }
    if (address.is_local()) clear_path(address.path, places.front());
    bool has_any = false;
    int error = EADDRNOTAVAIL;
    for (const SocketAddress& place : places) {
        std::optional<Descriptor> socket = bound_to(place);
        if (socket) ports_.emplace_back(std::move(*socket), address.path);
        if (!socket) error = errno;
        has_any = has_any || socket;
        if (error == EADDRINUSE || (has_any && is_anywhere)) break;
    }
    if (!has_any || error == EADDRINUSE) {
        throw std::runtime_error("cannot listen on " + in_quotes(address.text()) + ": " +
                                 std::generic_category().message(error));
    }
    if (address.is_local()) chmod(address.path.c_str(), socket_mode);
}

void Listener::start(const std::optional<network::Credentials>& own, Takers takers) {
    if (own) tls_ = network::make_tls_context(*own, network::Side::server);
    takers_ = std::move(takers);
    thread_ = std::thread([this] { run(); });
}

void Listener::stop() {
    stopping_.signal();
    if (thread_.joinable()) thread_.join();
    ports_.clear();
    arrivals_.clear();
}

void Listener::run() {
    for (std::vector<pollfd> watched;; watched.clear()) {
        while (arrivals_.size() > most_arrivals || (!arrivals_.empty() && arrivals_.front().deadline < Clock::now()))
            arrivals_.pop_front();
        watched.push_back({stopping_.number(), POLLIN, 0});
        for (const Arrival& arrival : arrivals_) watched.push_back({arrival.stream->socket().number(), POLLIN, 0});
        for (const Port& port : ports_) watched.push_back({port.socket.number(), POLLIN, 0});
        poll(watched.data(), watched.size(), arrivals_.empty() ? -1 : 1000);

        auto next = watched.begin();
        const auto is_ready = [&] { return next++->revents != 0; };
        if (is_ready()) return;
        for (auto at = arrivals_.begin(); at != arrivals_.end();)
            at = is_ready() && advance(*at) ? arrivals_.erase(at) : std::next(at);
        for (const Port& port : ports_) {
            if (is_ready()) accept_from(port);
        }
    }
}

void Listener::accept_from(const Port& port) try {
    for (int turn = 0; turn < 64 && port.socket.is_ready(POLLIN); turn++) {
        sockaddr_storage peer{};
        socklen_t size = sizeof peer;
        Descriptor socket([&] {
            return accept4(port.socket.number(), reinterpret_cast<sockaddr*>(&peer), &size,
                           SOCK_NONBLOCK | SOCK_CLOEXEC);
        });
        const bool is_local = !port.path.empty();
        if (!is_local) network::set_tcp_options(socket);
        arrivals_.push_back({std::make_unique<network::FrameStream>(std::move(socket)), is_local,
                             is_local ? "local" : SocketAddress(&peer, size).host(), Clock::now() + 10s});
    }
} catch (const std::exception&) {
    std::this_thread::sleep_for(10ms); // it may be out of descriptors, and the port then stays ready
}

// True once it has been passed on, or has failed.
bool Listener::advance(Arrival& arrival) try {
    network::FrameStream& stream = *arrival.stream;
    if (const std::string_view rest = network::preface.substr(arrival.preface_read); !rest.empty()) {
        std::array<char, network::preface.size()> bytes{};
        const int socket = stream.socket().number();
        const ssize_t size = recv(socket, bytes.data(), rest.size(), MSG_PEEK);
        if (size <= 0) return size == 0 || errno != EAGAIN;
        if (arrival.preface_read == 0 && bytes.front() != rest.front()) {
            takers_.of_grpc(std::move(stream.socket()), arrival.is_local);
            return true;
        }
        const std::string_view piece(bytes.data(), static_cast<std::size_t>(size));
        if (!rest.starts_with(piece) || recv(socket, bytes.data(), piece.size(), 0) != size) return true;
        if ((arrival.preface_read += piece.size()) < network::preface.size()) return false;
        if (!arrival.is_local) stream.start_tls(*tls_, network::Side::server);
    }
    if (!arrival.is_local && !stream.shake_hands()) return false;
    takers_.of_module(std::move(arrival.stream), std::move(arrival.peer));
    return true;
} catch (const std::exception&) {
    return true;
}

} // namespace clhsm::server
