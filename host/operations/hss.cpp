#include "host/operations/hss.h"

#include "host/crypto/cipher.h"
#include "host/crypto/hash.h"
#include "host/error.h"
#include "support/big_endian.h"
#include "support/der.h"
#include "support/text.h"

#include <bit>

namespace clhsm::host {
namespace {

constexpr std::uint32_t most_levels = 8;
constexpr std::size_t identifier_size = 16;
// What keeps the hashes of each kind apart.
constexpr std::uint32_t for_public_key = 0x8080, for_message = 0x8181, for_leaf = 0x8282, for_interior = 0x8383;

// Takes bytes from the front. Once too many have been asked for, it has failed, and gives none.
struct Reader {
    ByteView take(std::size_t size) {
        has_failed |= size > rest.size();
        return has_failed ? ByteView() : std::exchange(rest, rest.subspan(size)).first(size);
    }
    std::uint32_t number() {
        std::uint32_t value = 0;
        for (const std::uint8_t byte : take(4)) value = value << 8 | byte;
        return value;
    }
    bool is_done() const { return !has_failed && rest.empty(); }

    ByteView rest;
    bool has_failed = false;
};

// An LMS public key.
struct Tree {
    std::uint32_t type = 0;
    std::uint32_t one_time_type = 0;
    ByteView identifier{};
    ByteView root{};

    // The types come in runs: SHA-256 with 32 bytes and with 24, and then SHAKE256 likewise.
    std::uint32_t run() const { return (one_time_type - 1) / 4; }
    Hash hash() const { return run() < 2 ? Hash::sha256 : Hash::shake256; }
    std::size_t size() const { return run() % 2 == 0 ? 32 : 24; }
    std::uint32_t height() const { return 5 * (type % 5 + 1); }
    std::uint32_t digit_bits() const { return 1U << (one_time_type - 1) % 4; }
};

std::optional<Tree> read_tree(Reader& reader) {
    Tree tree{reader.number(), reader.number(), reader.take(identifier_size)};
    tree.root = reader.take(tree.size());
    if (reader.has_failed || tree.run() >= 4 || tree.type / 5 != tree.run() + 1) return std::nullopt;
    return tree;
}

// One tree's signature (RFC 8554 algorithms 4b and 6a).
class TreeSignature {
public:
    TreeSignature(const Tree& tree, Reader& reader)
        : tree_(tree), hasher_(tree.hash()), leaf_(reader.number()), is_sound_(reader.number() == tree.one_time_type) {
        randomiser_ = reader.take(tree.size());
        chains_ = reader.take(tree.size() * (message_digits() + checksum_digits()));
        is_sound_ &= reader.number() == tree.type && leaf_ >> tree.height() == 0;
        path_ = reader.take(tree.size() * tree.height());
        is_sound_ &= !reader.has_failed;
    }

    bool signs(ByteView message) {
        if (!is_sound_) return false;
        std::size_t node = (std::size_t{1} << tree_.height()) + leaf_;
        Bytes value = hash(node, for_leaf, one_time_key(message));
        for (Reader path{path_}; node > 1; node /= 2) {
            const ByteView other = path.take(tree_.size());
            value =
                node % 2 == 1 ? hash(node / 2, for_interior, other, value) : hash(node / 2, for_interior, value, other);
        }
        return same_bytes(value, tree_.root);
    }

private:
    std::size_t largest_digit() const { return (std::size_t{1} << tree_.digit_bits()) - 1; }
    std::size_t message_digits() const { return 8 * tree_.size() / tree_.digit_bits(); }
    std::size_t checksum_digits() const {
        const std::size_t bits = std::bit_width(message_digits() * largest_digit());
        return (bits + tree_.digit_bits() - 1) / tree_.digit_bits();
    }

    Bytes hash(std::size_t place, std::size_t kind, ByteView first, ByteView second = {}) {
        hasher_.update(tree_.identifier).update(big_endian<4>(place)).update(big_endian<2>(kind));
        Bytes digest = hasher_.update(first).update(second).finish();
        digest.resize(tree_.size());
        return digest;
    }

    Bytes one_time_key(ByteView message) {
        const std::size_t bits = tree_.digit_bits();
        Bytes digits = hash(leaf_, for_message, randomiser_, message);
        const auto digit = [&](std::size_t i) {
            return std::size_t{digits[i * bits / 8]} >> (8 - bits - i * bits % 8) & largest_digit();
        };
        std::size_t checksum = 0;
        for (std::size_t i = 0; i < message_digits(); i++) checksum += largest_digit() - digit(i);
        append(digits, big_endian<2>(checksum << (16 - checksum_digits() * bits)));

        Bytes ends;
        for (std::size_t i = 0; ends.size() < chains_.size(); i++) {
            Bytes value = to_bytes(chains_.subspan(ends.size(), tree_.size()));
            for (std::size_t step = digit(i); step < largest_digit(); step++)
                value = hash(leaf_, i, big_endian<1>(step), value);
            append(ends, value);
        }
        return hash(leaf_, for_public_key, ends);
    }

    Tree tree_;
    Hasher hasher_;
    std::uint32_t leaf_;
    bool is_sound_;
    ByteView randomiser_, chains_, path_;
};

class HssVerifier final : public Worker {
public:
    explicit HssVerifier(ByteView public_key) : public_key_(public_key) {}

    Status process(const Inputs& inputs, ByteSpan& /*output*/) override {
        Reader key{public_key_};
        Reader signature{inputs[1]};
        std::uint32_t lower_levels = key.number() - 1;
        if (signature.number() != lower_levels) return Status::bad_signature;
        for (std::optional<Tree> tree = read_tree(key); tree; lower_levels--) {
            TreeSignature own(*tree, signature);
            if (lower_levels == 0)
                return signature.is_done() && own.signs(inputs[0]) ? Status::ok : Status::bad_signature;
            const ByteView next = signature.rest;
            tree = read_tree(signature);
            if (!own.signs(next.first(next.size() - signature.rest.size()))) break;
        }
        return Status::bad_signature;
    }

private:
    ByteView public_key_;
};

} // namespace

HssKey::HssKey(ByteView value) : Key(nullptr), value_(to_bytes(value)) {
    Reader reader{value};
    if (reader.number() - 1 >= most_levels || !read_tree(reader) || !reader.is_done())
        throw InvalidKey("an HSS public key has 1 to 8 levels, and a tree of one of NIST SP 800-208's types");
}

std::uint32_t HssKey::number_at(std::size_t offset) const { return Reader{ByteView(value_).subspan(offset)}.number(); }

// RFC 9708.
Bytes HssKey::public_key_info() const {
    return der::wrap(der::sequence, {der::wrap(der::sequence, {hex("060b2a864886f70d0109100311")}),
                                     der::wrap(der::bit_string, {Bytes(1), value_})});
}

Admission HssVerify::admit(const Inputs& inputs) const {
    return {inputs[0].size() <= max_held_size ? Status::ok : Status::bad_length};
}

std::shared_ptr<Worker> HssVerify::worker() const { return std::make_shared<HssVerifier>(public_key_); }

} // namespace clhsm::host
