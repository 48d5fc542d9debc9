#pragma once

#include "network/address.h"
#include "network/wire/frames.h"

#include <list>
#include <thread>

namespace clhsm::server {

// Accepts connections, and tells the module's from gRPC's by their first byte. One thread does all handshakes without
// waiting for any, so a peer with no certificate costs no thread.
class Listener {
public:
    struct Takers {
        std::function<void(network::Descriptor socket, bool is_local)> of_grpc;
        std::function<void(std::unique_ptr<network::FrameStream> stream, std::string peer)> of_module;
    };

    // Throws std::runtime_error unless it gets all of the addresses.
    Listener(const std::vector<network::Address>& addresses, mode_t socket_mode);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener() { stop(); }

    // TCP needs credentials.
    void start(const std::optional<network::Credentials>& own, Takers takers);
    void stop();

private:
    // A Unix socket's file goes with it.
    struct Port {
        Port(network::Descriptor its_socket, std::string its_path)
            : socket(std::move(its_socket)), path(std::move(its_path)) {}
        Port(const Port&) = delete;
        Port& operator=(const Port&) = delete;
        ~Port();

        network::Descriptor socket;
        std::string path;
    };

    struct Arrival {
        std::unique_ptr<network::FrameStream> stream;
        bool is_local;
        std::string peer;
        network::Deadline deadline;
        std::size_t preface_read = 0;
    };

    void listen_on(const network::Address& address, mode_t socket_mode);
    void run();
    void accept_from(const Port& port);
    bool advance(Arrival& arrival);

    std::shared_ptr<SSL_CTX> tls_;
    Takers takers_;
    std::list<Port> ports_;
    std::list<Arrival> arrivals_; // the oldest first
    network::Cancellation stopping_;
    std::thread thread_;
};

} // namespace clhsm::server
