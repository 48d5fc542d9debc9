#include "clients/rsu/trust/sources.h"

#include "clients/rsu/format/bundles.h"
#include "clients/rsu/format/hashing.h"
#include "clients/text/loose_values.h"
#include "support/handles.h"
#include "support/text_decoder.h"

namespace clhsm::rsu {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_total_size = std::size_t{512} << 20;

} // namespace

std::vector<fs::path> files_in(const fs::path& folder) {
    std::vector<fs::path> files;
    std::size_t count = 0;
    try {
        const auto options = fs::directory_options::follow_directory_symlink;
        for (fs::recursive_directory_iterator at(folder, options), end; at != end; ++at) {
            if (++count > max_files_in_folder) throw Unfit(in_quotes(folder.string()) + " has over 100,000 files");
            const std::string name = at->path().filename().string();
            if (name.starts_with('.') || name == "__MACOSX") {
                at.disable_recursion_pending();
            } else if (at->is_regular_file() || !at->exists()) { // a broken link may have been a CRL
                files.push_back(at->path());
            }
        }
    } catch (const fs::filesystem_error& error) {
        throw Unfit("cannot read all of " + in_quotes(folder.string()) + ": " + error.code().message());
    }
    std::ranges::sort(files);
    return files;
}

Secret read_file(const fs::path& path) {
    const auto fail = [&] {
        throw Unfit("cannot read " + in_quotes(path.string()) + ": " + std::generic_category().message(errno));
    };
    const Handle<FILE, std::fclose> file(std::fopen(path.c_str(), "rbe"));
    if (!file) fail();
    Secret contents;
    for (std::size_t size = 0; size == contents.size();) {
        if (size > max_file_size) throw Unfit(in_quotes(path.string()) + " is longer than 64 MiB");
        contents.resize(std::min(4 * size + 1024, max_file_size + 1));
        size += std::fread(&contents[size], 1, contents.size() - size, file.get());
        if (std::ferror(file.get()) != 0) fail();
        if (size < contents.size()) return to_secret(ByteView(contents).first(size));
    }
    return contents;
}

std::vector<SourceFile> read_sources(std::span<const clhsm_rsu_source> sources) {
    std::vector<SourceFile> files;
    std::size_t total = 0;
    const auto add = [&](SourceFile file) {
        if ((total += file.contents.size()) > max_total_size) throw Unfit("the files have over 512 MiB in all");
        files.push_back(std::move(file));
    };
    for (const clhsm_rsu_source& source : sources) {
        if (source.role < CLHSM_RSU_ANCHORS || source.role > CLHSM_RSU_BORDERS)
            throw std::invalid_argument("a source has no such role");
        const std::string name = source.name != nullptr ? in_quotes(source.name) : "";
        std::error_code ignored;
        if (source.data != nullptr || source.name == nullptr) {
            if (source.data == nullptr) throw std::invalid_argument("a source has neither data nor a name");
            if (source.size > max_file_size) throw Unfit("a source is longer than 64 MiB");
            add({source.role, name, false, to_secret({static_cast<const std::uint8_t*>(source.data), source.size})});
        } else if (fs::is_directory(source.name, ignored)) {
            for (const fs::path& path : files_in(source.name))
                add({source.role, in_quotes(path.string()), true, read_file(path)});
        } else {
            add({source.role, name, false, read_file(source.name)});
        }
    }
    return files;
}

void each_value(ByteView contents, const std::function<void(std::size_t, std::string_view)>& visit) {
    const Secret decoded = decode_text(contents);
    std::string_view text = text_of(decoded);
    const char line_end = text.find('\n') != std::string_view::npos ? '\n' : '\r';
    for (std::size_t number = 1; !text.empty(); number++) {
        std::string_view line = take_until(text, line_end);
        if (const std::string_view value = bare_value(take_until(line, '#')); !value.empty()) visit(number, value);
    }
}

std::optional<Bytes> coer_in(ByteView contents) {
    if (starts_like_bundle(contents)) return to_bytes(contents);
    std::string lines;
    try {
        each_value(contents, [&](std::size_t /*number*/, std::string_view value) { lines.append(value) += '\n'; });
    } catch (const std::runtime_error&) {
        return std::nullopt; // it is not text
    }
    if (std::optional<Bytes> bytes = bytes_of_line(lines); bytes && starts_like_bundle(*bytes)) return bytes;
    const std::optional<Secret> bytes = decode_base64(lines);
    return bytes && starts_like_bundle(*bytes) ? std::optional(to_bytes(*bytes)) : std::nullopt;
}

std::vector<Id> ids_in(ByteView contents) {
    std::vector<Id> ids;
    try {
        each_value(contents, [&](std::size_t number, std::string_view value) {
            const Bytes id = bytes_of_line(value).value_or(Bytes());
            if (id.size() != 8 && id.size() != 10)
                throw Unfit("line " + std::to_string(number) + ": a certificate's id has 16 or 20 hex digits");
            ids.push_back(id_of(id));
        });
    } catch (const std::runtime_error& error) {
        throw Unfit(error.what());
    }
    return ids;
}

} // namespace clhsm::rsu
