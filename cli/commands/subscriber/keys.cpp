// The keys that subscribers' keys are kept and sent under.
#include "emulator/objects/keys.h"
#include "clhsm/arpf.h"
#include "cli/access/connection.h"
#include "cli/commands/subscriber/subscriber.h"
#include "cli/input/encodings.h"
#include "cli/input/pin.h"
#include "cli/key_files/key_file.h"
#include "cli/key_files/object_file.h"
#include "cli/output/list_filter.h"
#include "host/crypto/mac.h"

#include <sys/prctl.h>

#include <iostream>

namespace clhsm::cli {
namespace {

// It has no use yet, and can never have another mechanism than these.
client::Template new_key(const Connection& connection, const std::string& label, CK_KEY_TYPE type,
                         const std::vector<CK_MECHANISM_TYPE>& mechanisms) {
    if (label.empty() || label.size() > CLHSM_ARPF_MAX_NAME || !is_printable_utf8(label) || label == "none")
        throw std::runtime_error("--label needs 1 to 64 bytes of printable text, and cannot be 'none'");
    client::Template key;
    key.number(CKA_CLASS, CKO_SECRET_KEY).bytes(CKA_LABEL, bytes_of(label));
    if (!connection.session().find(key).empty())
        throw std::runtime_error("label " + in_quotes(label) +
                                 " is taken by another secret key, which is left as it is");
    key.number(CKA_KEY_TYPE, type).flag(CKA_TOKEN, true).flag(CKA_PRIVATE, true).flag(CKA_SENSITIVE, true);
    for (const CK_ATTRIBUTE_TYPE flag :
         {CKA_EXTRACTABLE, CKA_ENCRYPT, CKA_DECRYPT, CKA_SIGN, CKA_VERIFY, CKA_WRAP, CKA_UNWRAP, CKA_DERIVE})
        key.flag(flag, false);
    return key.bytes(CKA_ALLOWED_MECHANISMS,
                     {reinterpret_cast<const std::uint8_t*>(mechanisms.data()), std::span(mechanisms).size_bytes()});
}

// Vendors encrypt a block of zeros. X9.24 takes its CMAC for AES, and GlobalPlatform encrypts a block of ones.
std::vector<Bytes> check_values_of(host::BlockCipher cipher, ByteView key) {
    std::vector<Bytes> values{Bytes(block_size_of(cipher)), Bytes(block_size_of(cipher), 1)};
    host::Blocks ecb(cipher, host::Mode::ecb, host::Direction::encrypt, key);
    for (Bytes& value : values) ecb.run(value, value.data());
    if (cipher == host::BlockCipher::triple_des) return {values.front()};
    values.push_back(to_bytes(host::Mac(cipher, key).update(Bytes(host::aes_block_size)).finish()));
    return values;
}

Secret read_component(const TransportKeyOptions& options, std::size_t index, std::size_t size) {
    const auto parse = [&](ByteView text) { return parse_bytes_file(text, size); };
    if (!options.component_files.empty()) return read_key_file(options.component_files[index], parse);
    const std::string what = "component " + std::to_string(index + 1) + " of " + std::to_string(options.components);
    if (!can_prompt())
        throw std::runtime_error("there is no terminal to ask on; give --component-file for each component");
    return parse(read_pin({what.c_str(), "", "--component-file"}, ""));
}

} // namespace

ExitStatus subscriber_storage_key(const StorageKeyOptions& options) {
    std::vector mechanisms{CKM_CLHSM_5G_AKA, CKM_CLHSM_EAP_AKA_PRIME, CKM_CLHSM_EPS_AKA, CKM_CLHSM_AKA_RESYNC,
                           CKM_CLHSM_REWRAP};
    if (options.gives_quintets)
        mechanisms.insert(mechanisms.end(),
                          {CKM_CLHSM_UMTS_AKA, CKM_MILENAGE, CKM_MILENAGE_RESYNC, CKM_TUAK, CKM_TUAK_RESYNC});
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();
    const NamingTurn turn;
    client::Template key = new_key(connection, options.label, CKK_AES, mechanisms);
    connection.session().generate(CKM_AES_KEY_GEN,
                                  key.number(CKA_VALUE_LEN, 32).flag(CKA_SIGN, true).flag(CKA_ENCRYPT, true));
    print("Generated the storage key " + in_quotes(options.label) +
          ". Make a backup before you use it: without it, no subscriber under it can register again.\n");
    return all_good;
}

ExitStatus subscriber_transport_key(const TransportKeyOptions& options) {
    prctl(PR_SET_DUMPABLE, 0);
    const std::size_t count = std::max(options.components, options.component_files.size());
    if (count == 0) throw std::runtime_error("give --components, or --component-file for each component");
    const Bytes& stated = options.check_value.value();
    if (stated.size() < 3 || stated.size() > 8) throw std::runtime_error("--check-value needs 6 to 16 hex digits");
    const CK_KEY_TYPE type = options.type == "des2" ? CKK_DES2 : options.type == "des3" ? CKK_DES3 : CKK_AES;
    const auto cipher = type == CKK_AES ? host::BlockCipher::aes : host::BlockCipher::triple_des;
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();

    Secret value(type == CKK_AES ? std::stoul(options.type.substr(4)) / 8 : type == CKK_DES2 ? 16 : 24);
    for (std::size_t index = 0; index < count; index++) {
        const Secret component = read_component(options, index, value.size());
        for (std::size_t i = 0; i < value.size(); i++) value[i] ^= component[i];
        std::cerr << "Component " << index + 1 << " has the check value "
                  << to_hex(ByteView(check_values_of(cipher, component).front()).first(3)) << ".\n";
    }
    const auto matches = [&](const Bytes& whole) { return same_bytes(ByteView(whole).first(stated.size()), stated); };
    if (std::ranges::none_of(check_values_of(cipher, value), matches))
        throw std::runtime_error(
            "the components do not give that check value, so nothing was stored; compare each one's own");
    emulator::set_parity(type, value);

    const NamingTurn turn;
    client::Template key = new_key(connection, options.label, type, {CKM_CLHSM_REWRAP});
    connection.session().create(key.bytes(CKA_VALUE, value).flag(CKA_UNWRAP, true));
    print("Stored the transport key " + in_quotes(options.label) + ".\n");
    return all_good;
}

} // namespace clhsm::cli
