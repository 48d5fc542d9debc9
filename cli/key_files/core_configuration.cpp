#include "cli/key_files/core_configuration.h"

#include "support/text.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <map>
#include <sstream>

namespace clhsm::cli {
namespace {

using Nodes = std::vector<YAML::Node>;

constexpr std::size_t max_configuration_size = std::size_t{1} << 20;
constexpr std::size_t most_entries = 4096;

[[noreturn]] void refuse_at(const YAML::Mark& mark, const std::string& reason) {
    throw std::runtime_error("line " + std::to_string(mark.line + 1) + ": " + reason);
}

// Every value under that name: Open5GS reads a section that is given twice.
Nodes members_named(const YAML::Node& map, std::string_view name) {
    Nodes found;
    if (!map.IsMap()) return found;
    for (const auto& member : map) {
        if (member.first.IsScalar() && member.first.Scalar() == name) found.push_back(member.second);
    }
    return found;
}

// The entries of the lists called `name` in `sections`. A lone entry needs no list around it.
Nodes entries_of(const Nodes& sections, std::string_view name) {
    Nodes entries;
    std::size_t steps = 0;
    for (const YAML::Node& section : sections) {
        // Aliases can make a small file stand for a huge one.
        if ((steps += section.size()) > most_entries) refuse_at(section.Mark(), "the section is too large");
        for (const YAML::Node& list : members_named(section, name)) {
            if (list.IsMap()) entries.push_back(list);
            if (list.IsSequence()) std::copy(list.begin(), list.end(), std::back_inserter(entries));
            if (entries.size() > most_entries) refuse_at(list.Mark(), "the list has too many entries");
        }
    }
    return entries;
}

// As it is written, so a key whose hex has no letter stays text.
std::optional<std::string> optional_field(const YAML::Node& entry, std::string_view name) {
    Nodes values = members_named(entry, name);
    if (values.size() > 1) throw std::runtime_error("the entry has " + std::string(name) + " twice");
    for (const YAML::Node& merged : values.empty() ? members_named(entry, "<<") : Nodes())
        values = members_named(merged, name);
    if (values.empty() || !values.front().IsScalar()) return std::nullopt;
    return std::string(bare_value(values.front().Scalar()));
}

std::string field(const YAML::Node& entry, std::string_view name) {
    std::optional<std::string> value = optional_field(entry, name);
    if (!value || value->empty()) throw std::runtime_error("the entry has no " + std::string(name));
    return std::move(*value);
}

client::Scheme profile_in(const YAML::Node& entry, const std::string& name) {
    const std::size_t scheme = parse_number(field(entry, name)).value_or(0);
    if (scheme != 1 && scheme != 2) throw std::runtime_error(name + " must be 1 (profile A) or 2 (profile B)");
    return static_cast<client::Scheme>(scheme);
}

// By a long run of what hex or base64 is made of. Names have dots, hyphens and slashes more often.
bool may_hold_key(std::string_view name) {
    std::size_t run = 0;
    return std::any_of(name.begin(), name.end(), [&](unsigned char one) {
        run =
            std::isalnum(one) != 0 || std::string_view(":, +").find(static_cast<char>(one)) != name.npos ? run + 1 : 0;
        return run >= 16;
    });
}

// The daemon looks in its own directory, which need not be this command's.
std::string locate(const std::string& key_file, const std::string& configuration) {
    if (key_file.find('\n') != std::string::npos || key_file.find("-----") != std::string::npos ||
        (key_file.size() >= 43 && key_file.find_first_not_of("0123456789abcdefABCDEFx: ") == std::string::npos))
        throw std::runtime_error("key must name a file, and seems to be a key itself");
    const std::filesystem::path here = std::filesystem::path(".") / key_file; // never standard input
    const std::filesystem::path beside = "." / std::filesystem::path(configuration).parent_path() / key_file;
    std::error_code absent;
    if (may_hold_key(key_file) && !exists(beside, absent) && !exists(here, absent))
        throw std::runtime_error("key names no file that is there, and is not quoted in case it is a key itself");
    if (!exists(beside, absent)) return here;
    if (exists(here, absent) && !equivalent(here, beside, absent))
        throw std::runtime_error("both " + in_quotes(here.string()) + " and " + in_quotes(beside.string()) +
                                 " exist; give the key's whole path");
    return beside;
}

std::optional<CoreKey> open5gs_key(const YAML::Node& entry, const std::string& path) {
    const std::size_t id = parse_number(field(entry, "id")).value_or(SIZE_MAX);
    if (id > UINT8_MAX) throw std::runtime_error("id needs a number from 0 to 255");
    const client::Scheme profile = profile_in(entry, "scheme");
    const auto parse = [&](ByteView contents) { return parse_key_file(contents, profile, "the entry's scheme"); };
    return CoreKey{static_cast<std::uint8_t>(id), read_key_file(locate(field(entry, "key"), path), parse)};
}

std::optional<CoreKey> free5gc_key(const YAML::Node& entry, std::size_t position) {
    if (field(entry, "ProtectionScheme") == "0") return std::nullopt; // it only holds a place in the list
    if (position > UINT8_MAX) throw std::runtime_error("key ids end at 255");
    const client::Scheme profile = profile_in(entry, "ProtectionScheme");
    return CoreKey{static_cast<std::uint8_t>(position),
                   parse_key_file(bytes_of(field(entry, "PrivateKey")), profile, "ProtectionScheme"),
                   optional_field(entry, "PublicKey").value_or("")};
}

std::vector<CoreKey> keys_in(const Nodes& documents, bool is_open5gs, const std::string& path) {
    const auto entries_for = [&](bool open5gs) {
        Nodes sections = open5gs ? documents : Nodes(); // before version 2.7, hnet stood at the top
        for (const YAML::Node& document : documents) {
            for (const YAML::Node& section : members_named(document, open5gs ? "udm" : "configuration"))
                sections.push_back(section);
        }
        return entries_of(sections, open5gs ? "hnet" : "SuciProfile");
    };
    std::map<std::uint8_t, CoreKey> by_id;
    std::size_t position = 0;
    for (const YAML::Node& entry : entries_for(is_open5gs)) {
        try {
            const std::optional<CoreKey> key = is_open5gs ? open5gs_key(entry, path) : free5gc_key(entry, ++position);
            if (!key) continue;
            const PrivateKey& first = by_id.emplace(key->id, *key).first->second.key;
            if (first.value != key->key.value || first.profile != key->key.profile)
                throw std::runtime_error("id " + std::to_string(key->id) + " is given twice, with different keys");
        } catch (const std::runtime_error& error) {
            refuse_at(entry.Mark(), error.what());
        }
    }
    if (by_id.empty()) {
        std::string reason =
            is_open5gs ? "there is no key under udm: hnet:" : "there is no key under configuration: SuciProfile:";
        if (!entries_for(!is_open5gs).empty()) reason += is_open5gs ? "; try --from free5gc" : "; try --from open5gs";
        throw std::runtime_error(reason);
    }
    std::vector<CoreKey> keys;
    keys.reserve(by_id.size());
    for (auto& entry : by_id) keys.push_back(std::move(entry.second));
    return keys;
}

// The parser takes a stray comma for an empty document, and then the same comma again, until memory runs out.
class DocumentWatch final : public YAML::EventHandler {
public:
    static Nodes load_all(const std::string& text) {
        std::istringstream stream(text);
        YAML::Parser parser(stream);
        for (DocumentWatch watch; parser.HandleNextDocument(watch);) {
        }
        return YAML::LoadAll(text);
    }

private:
    void OnDocumentStart(const YAML::Mark& mark) override {
        if (std::exchange(last_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "a sign is out of place");
    }
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
    void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
    void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
    void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
    void OnSequenceEnd() override {}
    void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
    void OnMapEnd() override {}

    int last_ = -1;
};

// What a word processor or a web page does to a file, and the parser's own words do not show.
std::string likely_cause(std::string_view text) {
    if (text.find("\n\t") != std::string_view::npos) return " (indent with spaces, not tabs)";
    return text.find("\u00a0") != std::string_view::npos ? " (the file has no-break spaces)" : "";
}

template <class Read>
auto read_configuration(const std::string& path, const Read& read) {
    const auto parse = [&](ByteView contents) {
        const Secret decoded = read_as_text(contents);
        // The parser knows no lone carriage return, nor DOS's end of file.
        std::string text(text_of(decoded).substr(0, text_of(decoded).find_last_not_of('\x1a') + 1));
        if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
        try {
            return read(DocumentWatch::load_all(text));
        } catch (const YAML::Exception& error) {
            // What follows a colon in the parser's messages is text from the file.
            refuse_at(error.mark,
                      "this is not YAML: " + printable(error.msg.substr(0, error.msg.find(':'))) + likely_cause(text));
        }
    };
    return read_key_file(path, parse, max_configuration_size);
}

DatabaseAddress database_in(const Nodes& documents, bool is_open5gs) {
    for (const YAML::Node& document : documents) {
        if (const auto uri = optional_field(document, "db_uri"); uri && is_open5gs) return {*uri};
        for (const YAML::Node& entry : entries_of(members_named(document, "configuration"), "mongodb")) {
            if (!is_open5gs) return {field(entry, "url"), field(entry, "name")};
        }
    }
    throw std::runtime_error(is_open5gs ? "it has no db_uri; give Open5GS's udr.yaml"
                                        : "it has no mongodb under configuration; give free5GC's udrcfg.yaml");
}

} // namespace

std::vector<CoreKey> read_core_keys(std::string_view core, const std::string& path) {
    return read_configuration(path,
                              [&](const Nodes& documents) { return keys_in(documents, core == "open5gs", path); });
}

DatabaseAddress read_database_address(std::string_view core, const std::string& path) {
    if (path.find("://") != std::string::npos) return {path, "", true};
    return read_configuration(path, [&](const Nodes& documents) { return database_in(documents, core == "open5gs"); });
}

} // namespace clhsm::cli
