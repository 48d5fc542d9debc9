// A test PKI in a folder, and its vehicles' traffic on standard output.
#include "cli/access/connection.h"
#include "cli/commands/v2x/options.h"
#include "cli/input/capture.h"
#include "cli/output/list_filter.h"
#include "clients/rsu/format/times.h"
#include "clients/traffic/traffic.h"
#include "support/der.h"
#include "support/points.h"
#include "support/whole_file.h"

#include <fstream>
#include <random>

namespace clhsm::cli {
namespace {

using Files = std::map<std::string, Bytes>;

class OutputFile {
public:
    explicit OutputFile(const std::filesystem::path& path) : path_(path), stream_(path, std::ios::binary) {}

    void write(std::string_view contents) {
        if (!(stream_ << contents << std::flush)) throw std::runtime_error("cannot write " + in_quotes(path_.string()));
    }

private:
    std::filesystem::path path_;
    std::ofstream stream_;
};

client::Template private_key_named(const std::string& label) {
    return client::Template().number(CKA_CLASS, CKO_PRIVATE_KEY).bytes(CKA_LABEL, bytes_of(label));
}

Bytes certify_stored_key(const traffic::Traffic& traffic, const client::TokenSession& session,
                         const GenerateOptions& options) {
    const std::vector<CK_OBJECT_HANDLE> keys =
        session.find(private_key_named(options.label).number(CKA_KEY_TYPE, CKK_EC));
    if (keys.size() != 1)
        throw std::runtime_error("the partition needs one EC private key with the label " + in_quotes(options.label));
    const Bytes encoded = session.read(keys.front(), CKA_EC_POINT);
    const Bytes point = compress_point(der::unwrap(der::octet_string, encoded).value_or(encoded));
    if (const std::optional<rsu::Curve> curve = rsu::curve_with(session.read(keys.front(), CKA_EC_PARAMS)))
        return traffic.pki().certify(*curve, point, traffic.validity());
    throw std::runtime_error("the key must be on P-256, P-384, brainpoolP256r1 or brainpoolP384r1");
}

// An implicit certificate decides its holder's key, so none can be made for a key that is there already.
Bytes store_implicit_key(const traffic::Traffic& traffic, const client::TokenSession& session,
                         const GenerateOptions& options) {
    const NamingTurn turn;
    client::Template key = private_key_named(options.label);
    if (!session.find(key).empty())
        throw std::runtime_error("an implicit certificate cannot be made for the existing key " +
                                 in_quotes(options.label) +
                                 "; give a new label to have a key stored under it, or leave out --implicit");
    const traffic::Holder holder = traffic.pki().issue(true, traffic.validity());
    key.number(CKA_KEY_TYPE, CKK_EC).bytes(CKA_EC_PARAMS, rsu::identifier_of(holder.curve));
    key.bytes(CKA_VALUE, holder.private_key).flag(CKA_TOKEN, true).flag(CKA_SIGN, true).flag(CKA_DECRYPT, false);
    session.create(key);
    return holder.certificate;
}

Bytes certify_unit(const traffic::Traffic& traffic, const GenerateOptions& options) {
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();
    const auto certify = options.traffic.is_implicit ? store_implicit_key : certify_stored_key;
    return certify(traffic, connection.session(), options);
}

// North America's with implicit certificates, and else Europe's.
Files files_of(const traffic::Traffic& traffic, const GenerateOptions& options) {
    const traffic::TestPki& pki = traffic.pki();
    const traffic::Validity validity = traffic.validity();
    const traffic::Validity week{validity.start, 168};
    Files files{{"root.cert", pki.root().certificate}, {"authority.cert", pki.authority().certificate}};
    if (options.traffic.is_implicit) {
        std::vector<traffic::Holder> electors;
        while (electors.size() < 3)
            append(files["electors.cert"], electors.emplace_back(new_elector(validity)).certificate);
        files["chain.oer"] = chain_file(pki, electors, validity);
        files["crl.oer"] = traffic.linkage_crl(options.crl_entries, week);
        return files;
    }
    const traffic::Holder manager = new_manager(options.traffic.curve, validity);
    std::vector<rsu::Id> ids(options.crl_entries);
    std::ranges::generate(ids, std::mt19937_64(std::random_device()()));
    files.insert({{"manager.cert", manager.certificate},
                  {"ectl.oer", ectl(pki, manager, week)},
                  {"ctl.oer", root_ctl(pki, week)},
                  {"crl.oer", etsi_crl(pki, week, ids)}});
    return files;
}

} // namespace

ExitStatus v2x_generate(const GenerateOptions& options) {
    traffic::Road road = options.traffic;
    road.start = options.time != 0 ? options.time : rsu::system_time_now();
    if (road.is_implicit && size_on(road.curve) != 32) throw std::runtime_error("--implicit needs a 256-bit curve");
    const std::filesystem::path folder = options.folder;
    std::optional<CaptureWriter> capture;
    if (road.framing == CLHSM_RSU_ETHERNET) capture.emplace();
    traffic::Traffic traffic(road);
    Files files = files_of(traffic, options);
    files.insert({{"unit.cert", {}}, {"verdicts.txt", {}}});
    for (const auto& [name, contents] : files) {
        if (exists(folder / name)) refuse_existing(folder / name);
    }
    create_directories(folder);
    if (!options.label.empty()) files["unit.cert"] = certify_unit(traffic, options);

    for (const auto& [name, contents] : files) {
        if (!contents.empty()) OutputFile(folder / name).write(text_of(contents));
    }
    OutputFile verdicts(folder / "verdicts.txt");
    for (std::size_t left = road.vehicles * options.seconds * traffic::messages_per_second; left > 0;) {
        std::string lines;
        std::string expected;
        for (const traffic::Heard& heard : traffic.next(std::min<std::size_t>(left, 16384))) {
            if (capture) capture->write(heard.frame, heard.time);
            if (!capture) lines.append(to_hex(heard.frame)).push_back('\n');
            expected.append(heard.verdict == CLHSM_RSU_VALID ? "" : "invalid: ")
                .append(clhsm_rsu_verdict_name(heard.verdict))
                .push_back('\n');
            left--;
        }
        capture ? capture->flush() : print(lines);
        verdicts.write(expected);
    }
    return all_good;
}

} // namespace clhsm::cli
