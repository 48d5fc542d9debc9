#include "cli/input/capture.h"

#include "support/text.h"

#include <pcap/pcap.h>
#include <unistd.h>

#include <array>

namespace clhsm::cli {
namespace {

class CaptureReader {
public:
    CaptureReader(InputFile& input, const std::function<void(std::span<clhsm_rsu_message>)>& take)
        : input_(input), take_(take) {}

    void run() {
        // libpcap reads a FILE, and the input's first bytes have been looked at already.
        Handle<FILE, std::fclose> file(fopencookie(this, "rb", {supply, nullptr, nullptr, nullptr}));
        if (!file) throw std::bad_alloc();
        std::array<char, PCAP_ERRBUF_SIZE> reason{};
        const Handle<pcap_t, pcap_close> capture(pcap_fopen_offline(file.get(), reason.data()));
        if (!capture) fail(reason.data());
        std::ignore = file.release(); // the capture closes it

        const clhsm_rsu_framing framing = framing_of(pcap_datalink(capture.get()));
        pcap_pkthdr* header = nullptr;
        const std::uint8_t* frame = nullptr;
        int outcome = 0;
        while ((outcome = pcap_next_ex(capture.get(), &header, &frame)) == 1) {
            run_.add({frame, header->caplen}, time_of(header->ts), framing);
            if (run_.is_full()) flush();
        }
        if (!failure_) flush();
        if (outcome != PCAP_ERROR_BREAK) fail(pcap_geterr(capture.get()));
    }

private:
    // No exception may pass through libpcap.
    static ssize_t supply(void* self, char* target, std::size_t room) noexcept {
        auto& reader = *static_cast<CaptureReader*>(self);
        try {
            if (!reader.run_.is_empty() && !reader.input_.is_ready()) reader.flush();
            return static_cast<ssize_t>(reader.input_.read_into({reinterpret_cast<std::uint8_t*>(target), room}));
        } catch (...) {
            reader.failure_ = std::current_exception();
            return -1;
        }
    }

    void flush() {
        take_(run_.frames());
        run_.clear();
    }

    [[noreturn]] void fail(const char* reason) const {
        if (failure_) std::rethrow_exception(failure_);
        throw std::runtime_error(input_.name() + " cannot be read to its end: " + reason);
    }

    InputFile& input_;
    const std::function<void(std::span<clhsm_rsu_message>)>& take_;
    FrameRun run_;
    std::exception_ptr failure_;
};

} // namespace

clhsm_rsu_framing framing_of(int link_type) {
    switch (link_type) {
    case DLT_EN10MB: return CLHSM_RSU_ETHERNET;
    case DLT_IEEE802_11: return CLHSM_RSU_IEEE802_11;
    case DLT_IEEE802_11_RADIO: return CLHSM_RSU_RADIOTAP;
    case DLT_LINUX_SLL: return CLHSM_RSU_LINUX_COOKED;
    case DLT_LINUX_SLL2: return CLHSM_RSU_LINUX_COOKED_2;
    default:
        throw std::runtime_error(std::string("the capture's link layer is ") +
                                 pcap_datalink_val_to_description_or_dlt(link_type) +
                                 "; Ethernet, 802.11, radiotap and Linux cooked captures are read");
    }
}

std::int64_t time_of(const timeval& time) {
    return std::clamp<std::int64_t>(time.tv_sec, 1, INT64_C(1) << 40) * 1000000 + time.tv_usec;
}

void FrameRun::add(ByteView frame, std::int64_t time, clhsm_rsu_framing framing) {
    append(bytes_, frame);
    frames_.push_back({nullptr, frame.size(), time, framing});
}

std::span<clhsm_rsu_message> FrameRun::frames() {
    const std::uint8_t* next = bytes_.data();
    for (clhsm_rsu_message& frame : frames_) frame.data = std::exchange(next, next + frame.size);
    return frames_;
}

void FrameRun::clear() {
    bytes_.clear();
    frames_.clear();
}

bool is_capture(InputFile& input) {
    // pcap in micro- and nanoseconds, in either byte order, and pcapng.
    constexpr std::array<std::string_view, 5> marks{"a1b2c3d4", "d4c3b2a1", "a1b23c4d", "4d3cb2a1", "0a0d0d0a"};
    const std::string start = to_hex(input.peek(4));
    if (start != marks.back()) return std::count(marks.begin(), marks.end(), start) != 0;
    // That could also be blank lines.
    const std::string order = to_hex(input.peek(12));
    return order.ends_with("1a2b3c4d") || order.ends_with("4d3c2b1a");
}

void read_capture(InputFile& input, const std::function<void(std::span<clhsm_rsu_message>)>& take) {
    CaptureReader(input, take).run();
}

CaptureWriter::CaptureWriter()
    : capture_(pcap_open_dead(DLT_EN10MB, CLHSM_RSU_MAX_MESSAGE), pcap_close), dumper_(nullptr, pcap_dump_close) {
    if (isatty(STDOUT_FILENO) == 1) throw std::runtime_error("a capture is binary; send the output to a file");
    if (capture_) dumper_.reset(pcap_dump_open(capture_.get(), "-"));
    if (!dumper_) throw std::runtime_error("cannot write the output");
}

void CaptureWriter::write(ByteView frame, std::int64_t time) {
    const auto size = static_cast<bpf_u_int32>(frame.size());
    const pcap_pkthdr header{{time / 1000000, time % 1000000}, size, size};
    pcap_dump(reinterpret_cast<u_char*>(dumper_.get()), &header, frame.data());
}

void CaptureWriter::flush() {
    if (pcap_dump_flush(dumper_.get()) != 0 || std::ferror(pcap_dump_file(dumper_.get())) != 0)
        throw std::runtime_error("cannot write the output");
}

} // namespace clhsm::cli
