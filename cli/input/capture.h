// Files in pcap and pcapng, through libpcap.
#pragma once

#include "clhsm/rsu.h"
#include "cli/input/input.h"
#include "support/handles.h"

#include <sys/time.h>

#include <functional>

struct pcap;
struct pcap_dumper;

namespace clhsm::cli {

// Throws for a link layer that the library does not read.
clhsm_rsu_framing framing_of(int link_type);
// Never 0, which would stand for now.
std::int64_t time_of(const timeval& time);

// Copies of frames, to be verified together.
class FrameRun {
public:
    void add(ByteView frame, std::int64_t time, clhsm_rsu_framing framing);
    bool is_empty() const { return frames_.empty(); }
    bool is_full() const { return frames_.size() >= 65536 || bytes_.size() >= std::size_t{16} << 20; }
    // Valid until it changes.
    std::span<clhsm_rsu_message> frames();
    void clear();

private:
    Bytes bytes_;
    std::vector<clhsm_rsu_message> frames_;
};

// By its first bytes, which are left to be read.
bool is_capture(InputFile& input);

// Gives the frames in runs, each with its time. A run ends early if the writer pauses. If the file is damaged, this
// gives the frames before that place, and then throws.
void read_capture(InputFile& input, const std::function<void(std::span<clhsm_rsu_message>)>& take);

// Writes Ethernet frames to standard output.
class CaptureWriter {
public:
    CaptureWriter();
    void write(ByteView frame, std::int64_t time);
    // Throws if anything could not be written.
    void flush();

private:
    std::unique_ptr<pcap, void (*)(pcap*)> capture_;
    std::unique_ptr<pcap_dumper, void (*)(pcap_dumper*)> dumper_;
};

} // namespace clhsm::cli
