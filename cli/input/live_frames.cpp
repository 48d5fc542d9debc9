#include "cli/input/live_frames.h"

#include <linux/sock_diag.h>
#include <netdb.h>
#include <pcap/pcap.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>

namespace clhsm::cli {
namespace {

// Some seconds of a busy road. The system may allow less.
constexpr int buffer_size = 16 << 20;

class Datagrams final : public LiveFrames {
public:
    explicit Datagrams(const std::string& address) {
        const std::size_t colon = address.rfind(':');
        std::string host = colon == std::string::npos ? "127.0.0.1" : address.substr(0, colon);
        const std::string port = address.substr(colon + 1);
        if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
        const std::string what = "cannot listen on " + in_quotes(address);
        if (parse_number(port).value_or(SIZE_MAX) > UINT16_MAX)
            throw std::runtime_error(what + ": it needs a port up to 65535");

        addrinfo wanted{};
        wanted.ai_socktype = SOCK_DGRAM;
        addrinfo* found = nullptr;
        if (const int code = getaddrinfo(host.c_str(), port.c_str(), &wanted, &found); code != 0)
            throw std::runtime_error(what + ": " + gai_strerror(code));
        const Handle<addrinfo, freeaddrinfo> addresses(found);
        socket_ = socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        setsockopt(socket_, SOL_SOCKET, SO_RCVBUF, &buffer_size, sizeof buffer_size);
        if (socket_ >= 0 && bind(socket_, found->ai_addr, found->ai_addrlen) == 0) return;
        const int reason = errno;
        close(socket_);
        throw std::system_error(reason, std::generic_category(), what);
    }
    Datagrams(const Datagrams&) = delete;
    Datagrams& operator=(const Datagrams&) = delete;
    ~Datagrams() override { close(socket_); }

    std::string name() const override {
        sockaddr_storage own{};
        socklen_t size = sizeof own;
        std::array<char, NI_MAXHOST> host{};
        std::array<char, NI_MAXSERV> port{};
        getsockname(socket_, reinterpret_cast<sockaddr*>(&own), &size);
        getnameinfo(reinterpret_cast<sockaddr*>(&own), size, host.data(), host.size(), port.data(), port.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV);
        return std::string("UDP port ") + port.data() + " of " + host.data();
    }
    int descriptor() const override { return socket_; }

    std::span<clhsm_rsu_message> take() override {
        run_.clear();
        while (!run_.is_full()) {
            const ssize_t size = recv(socket_, datagram_.data(), datagram_.size(), 0);
            if (size < 0 && (errno == EAGAIN || errno == EINTR)) break;
            if (size < 0) throw std::system_error(errno, std::generic_category(), "cannot receive");
            run_.add(ByteView(datagram_).first(static_cast<std::size_t>(size)), 0, CLHSM_RSU_ANY_HEADER);
        }
        return run_.frames();
    }

    std::size_t lost() const override {
        std::array<std::uint32_t, SK_MEMINFO_VARS> counts{};
        socklen_t size = sizeof counts;
        getsockopt(socket_, SOL_SOCKET, SO_MEMINFO, counts.data(), &size);
        return counts[SK_MEMINFO_DROPS];
    }

private:
    int socket_ = -1;
    Bytes datagram_ = Bytes(CLHSM_RSU_MAX_MESSAGE);
    FrameRun run_;
};

class Interface final : public LiveFrames {
public:
    explicit Interface(std::string name) : name_(std::move(name)) {
        std::array<char, PCAP_ERRBUF_SIZE> reason{};
        capture_.reset(pcap_create(name_.c_str(), reason.data()));
        if (!capture_) fail(reason.data());
        // Each frame takes room for the longest, so this is what 802.11 allows and not what the library does.
        pcap_set_snaplen(capture_.get(), 4096);
        pcap_set_buffer_size(capture_.get(), buffer_size);
        pcap_set_immediate_mode(capture_.get(), 1);
        if (const int code = pcap_activate(capture_.get()); code < 0)
            fail(code == PCAP_ERROR ? pcap_geterr(capture_.get()) : pcap_statustostr(code));
        if (pcap_setnonblock(capture_.get(), 1, reason.data()) != 0) fail(reason.data());
        framing_ = framing_of(pcap_datalink(capture_.get()));
    }

    std::string name() const override { return "the interface " + in_quotes(name_); }
    int descriptor() const override { return pcap_get_selectable_fd(capture_.get()); }

    std::span<clhsm_rsu_message> take() override {
        run_.clear();
        pcap_pkthdr* header = nullptr;
        const std::uint8_t* frame = nullptr;
        int outcome = 0;
        while (!run_.is_full() && (outcome = pcap_next_ex(capture_.get(), &header, &frame)) == 1)
            run_.add({frame, header->caplen}, time_of(header->ts), framing_);
        if (outcome < 0) fail(pcap_geterr(capture_.get()));
        return run_.frames();
    }

    std::size_t lost() const override {
        pcap_stat counts{};
        pcap_stats(capture_.get(), &counts);
        return counts.ps_drop;
    }

private:
    [[noreturn]] void fail(const char* reason) const {
        throw std::runtime_error("cannot capture on " + in_quotes(name_) + ": " + printable(reason));
    }

    std::string name_;
    Handle<pcap_t, pcap_close> capture_;
    clhsm_rsu_framing framing_ = CLHSM_RSU_ETHERNET;
    FrameRun run_;
};

} // namespace

std::unique_ptr<LiveFrames> listen_to_udp(const std::string& address) { return std::make_unique<Datagrams>(address); }
std::unique_ptr<LiveFrames> listen_to_interface(const std::string& name) { return std::make_unique<Interface>(name); }

} // namespace clhsm::cli
