// `clhsm pdcp`. Its keys come from files, so it uses the compute library alone.
#include "cli/commands/pdcp/options.h"
#include "cli/input/encodings.h"
#include "cli/key_files/key_file.h"
#include "cli/key_files/object_file.h"
#include "cli/output/list_filter.h"
#include "emulator/settings/configuration.h"
#include "host/engine.h"
#include "support/paths.h"

namespace clhsm::cli {
namespace {

// The longest packet, with a separator after each byte.
constexpr std::size_t longest_packet_line = 65536;

host::PacketOperation::Keys read_packet_key(host::Algorithm algorithm, const std::string& path) {
    if (is_null(algorithm)) return {};
    const auto ring = std::make_shared<host::KeyRing>(algorithm);
    read_key_file(path,
                  [&](ByteView contents) { ring->add(1, parse_bytes_file(contents, facts_of(algorithm).key_size)); });
    return {ring, 1};
}

std::string why_refused(const PacketOptions& options, host::Status status, std::size_t size) {
    if (status == host::Status::bad_mac) return "the MAC is wrong";
    const std::size_t bits = options.parameters.bits;
    if (bits > 8 * size) return "the line has " + std::to_string(8 * size) + " bits, fewer than --bits";
    if (bits == 0 && size > host::max_packet_size) return "the packet is too long: the limit is 16,384 bytes";
    if (is_ecb(options.algorithm)) return "simon takes whole blocks of 8 bytes";
    return options.use() == host::PacketUse::unprotect ? "the packet is shorter than its header and MAC"
                                                       : "the packet is shorter than its header";
}

// Two packets under one key stream give each other away.
bool takes_one_packet(const PacketOptions& options) {
    const bool has_key_stream = !is_mac(options.algorithm) && !is_null(options.algorithm) && !is_ecb(options.algorithm);
    return has_key_stream && options.use() != host::PacketUse::unprotect && !options.increments &&
           !options.repeats_count;
}

// A page of lines as one batch, in place.
class PacketLines {
public:
    PacketLines(const PacketOptions& options, const host::PacketOperation& operation, host::Engine& engine)
        : options_(options), operation_(operation), engine_(engine), next_count_(options.parameters.count) {}

    void operator()(std::span<const std::string_view> lines, const Reply& reply) {
        Bytes bytes;
        std::vector<std::uint64_t> offsets{0};
        std::vector<std::uint32_t> sizes;
        std::vector<host::PacketParameters> parameters;
        std::vector<const char*> complaints;
        for (const std::string_view line : lines) {
            const std::optional<Bytes> packet = bytes_of_line(line);
            const std::uint64_t count = options_.increments ? next_count_++ : next_count_;
            complaints.push_back(
                !packet || packet->empty() ? "the line is not pairs of hex digits"
                : count > UINT32_MAX       ? "COUNT has run out"
                : takes_one_packet(options_) && std::exchange(has_had_packet_, true)
                    ? "this would reuse the first packet's key stream; give --increment, or --same-count for test data"
                    : nullptr);
            if (complaints.back() != nullptr || !packet) continue;
            parameters.push_back(options_.parameters);
            parameters.back().count = static_cast<std::uint32_t>(count);
            sizes.push_back(static_cast<std::uint32_t>(packet->size()));
            append(bytes, *packet);
            bytes.resize(bytes.size() + host::max_mac_size);
            offsets.push_back(bytes.size());
        }

        std::vector<std::uint32_t> statuses(sizes.size());
        std::vector<std::uint32_t> lengths(sizes.size());
        host::Batch batch{&operation_, sizes.size(), {}, {{bytes, 0, offsets.data()}, lengths.data()}, statuses.data()};
        batch.inputs[0] = {{bytes, 0, offsets.data()}, sizes.data()};
        batch.inputs[1] = host::column_of(parameters);
        engine_.run(batch);

        std::size_t item = 0;
        for (const char* complaint : complaints) {
            if (complaint != nullptr) {
                reply(true, complaint);
                continue;
            }
            const auto status = static_cast<host::Status>(statuses[item]);
            reply(status != host::Status::ok, status == host::Status::ok
                                                  ? to_hex(ByteView(bytes).subspan(offsets[item], lengths[item]))
                                                  : why_refused(options_, status, sizes[item]));
            item++;
        }
    }

private:
    const PacketOptions& options_;
    const host::PacketOperation& operation_;
    host::Engine& engine_;
    std::uint64_t next_count_;
    bool has_had_packet_ = false;
};

} // namespace

ExitStatus pdcp(const PacketOptions& packets) {
    packets.check();
    const int from_input = (packets.file.empty() || packets.file == "-" ? 1 : 0) + (packets.key_file == "-" ? 1 : 0) +
                           (packets.integrity_key_file == "-" ? 1 : 0);
    if (from_input > 1) throw std::runtime_error("only one of the keys and the packets can come from standard input");

    host::PacketOperation::Keys first = read_packet_key(packets.first_algorithm(), packets.key_file);
    host::PacketOperation::Keys second =
        read_packet_key(packets.integrity.value_or(host::Algorithm::nia0), packets.integrity_key_file);
    if (is_mac(packets.algorithm)) std::swap(first, second);
    const host::PacketOperation operation(packets.use(), std::move(first), std::move(second));

    host::Settings settings = host::Settings::from_environment();
    settings.limits = emulator::read_configuration(clhsm_home()).limits;
    host::Engine engine(settings);
    InputFile input(packets.file);
    const std::size_t refused =
        filter_list(input, [&] { return PacketLines(packets, operation, engine); },
                    {.needs_order = packets.increments || takes_one_packet(packets), .form = {longest_packet_line}});
    return refused == 0 ? all_good : some_refused;
}

} // namespace clhsm::cli
