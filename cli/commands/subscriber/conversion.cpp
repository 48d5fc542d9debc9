// `clhsm subscriber protect` and `rotate`.
#include "cli/access/mongodb.h"
#include "cli/commands/subscriber/subscriber.h"
#include "cli/input/numbered_lines.h"
#include "cli/output/held_output.h"
#include "cli/output/list_filter.h"
#include "cli/subscribers/converter.h"

#include <sys/prctl.h>

#include <iostream>
#include <thread>

namespace clhsm::cli {
namespace {

constexpr std::size_t records_at_once = 1024;
constexpr std::size_t most_faults_shown = 20;

// free5GC's UDR writes a whole document back to change its SQN, which can undo a conversion a moment later. So passes
// are repeated, after a pause, until one finds nothing to do.
constexpr int most_passes = 20;
constexpr std::chrono::seconds pause_between_passes(1);

enum class Aim { protect, rotate };

std::string counted(std::size_t count) { return with_commas(static_cast<double>(count)); }

// One walk through a collection.
class Pass {
public:
    Pass(const MongoDatabase& database, const Layout& layout, const Converter& converter,
         const ConversionOptions& options, Aim aim)
        : database_(database), layout_(layout), converter_(converter), options_(options), aim_(aim) {
        for (const std::string_view path :
             {layout.id, layout.key, layout.derived_keys[0], layout.derived_keys[1], layout.op,
              std::string_view(label_field), std::string_view(algorithm_field)}) {
            if (!path.empty()) projection_[std::string(path)] = 1;
        }
        Progress progress(false);
        const auto expected = static_cast<double>(database.count(layout.collection));
        database.find(layout.collection, Document::object(), projection_, [&](const Document& document) {
            take(document);
            if (++seen % records_at_once == 0) progress.show(seen, std::min(1.0, static_cast<double>(seen) / expected));
            if (waiting_.size() == records_at_once) convert_waiting();
        });
        convert_waiting();
    }

    std::size_t seen = 0;
    std::size_t converted = 0; // or that would be
    std::size_t overtaken = 0; // by another writer
    std::size_t plain = 0;
    std::map<std::string, std::size_t> wrapped; // by their storage keys, as they were found and left
    std::size_t faulty = 0;
    std::vector<std::string> first_faults;

private:
    void note_fault(const std::string& supi, const std::string& reason) {
        if (faulty++ < most_faults_shown) first_faults.push_back(in_quotes(supi) + " is left as it is: " + reason);
    }

    void take(const Document& document) try {
        Record record(document, &layout_);
        if (aim_ == Aim::protect ? record.is_plain()
                                 : !record.is_plain() && record.storage_key != options_.storage_key) {
            ids_.push_back(document.at("_id"));
            waiting_.push_back(std::move(record));
        } else {
            (record.is_plain() ? plain : wrapped[record.storage_key])++;
        }
    } catch (const std::invalid_argument& fault) {
        note_fault(supi_in(document), fault.what());
    }

    void convert_waiting() {
        const std::vector<Converter::Converted> results = converter_.convert(waiting_);
        std::vector<MongoDatabase::Update> updates;
        std::map<Document, const Converter::Converted*> written;
        for (std::size_t i = 0; i < results.size(); i++) {
            if (!results[i].fault.empty()) {
                note_fault(waiting_[i].supi, results[i].fault);
                continue;
            }
            // Only if its keys are still those that were read. Its SQN is not touched.
            Document unchanged{{"_id", {{"$eq", ids_[i]}}}};
            for (const Record::Key& key : waiting_[i].keys) unchanged[std::string(key.path)] = key.text;
            updates.push_back({std::move(unchanged), changed_fields(waiting_[i], results[i].record)});
            written[ids_[i]] = &results[i];
        }
        if (options_.is_dry_run) {
            converted += updates.size();
        } else if (!updates.empty()) {
            database_.update(layout_.collection, updates);
            check_stored(written);
        }
        waiting_.clear();
        ids_.clear();
    }

    void check_stored(const std::map<Document, const Converter::Converted*>& written) {
        std::vector<Record> stored;
        std::vector<const Converter::Converted*> expected;
        database_.find(layout_.collection, {{"_id", {{"$in", ids_}}}}, projection_, [&](const Document& document) {
            const auto found = written.find(document.value("_id", Document()));
            try {
                const Record record(document, &layout_);
                if (found == written.end() || !std::ranges::equal(record.keys, found->second->record.keys, {},
                                                                  &Record::Key::text, &Record::Key::text))
                    return;
                stored.push_back(record);
                expected.push_back(found->second);
            } catch (const std::invalid_argument&) { // the next pass names it
            }
        });
        const std::vector<Converter::Converted> now = converter_.with_vectors(stored);
        for (std::size_t i = 0; i < now.size(); i++) {
            if (now[i].vector != expected[i]->vector) {
                throw std::runtime_error("stopped, since " + in_quotes(stored[i].supi) +
                                         " no longer gives its vector as it is stored now. " + now[i].fault);
            }
        }
        converted += stored.size();
        overtaken += written.size() - stored.size();
    }

    const MongoDatabase& database_;
    const Layout& layout_;
    const Converter& converter_;
    const ConversionOptions& options_;
    Aim aim_;
    Document projection_;
    std::vector<Record> waiting_;
    std::vector<Document> ids_;
};

// Returns whether all is done.
bool convert_collection(const MongoDatabase& database, const Layout& layout, const Converter& converter,
                        const ConversionOptions& options, Aim aim) {
    std::size_t converted = 0;
    for (int passes = 1;; passes++) {
        const Pass pass(database, layout, converter, options, aim);
        converted += pass.converted;
        const bool is_settled = options.is_dry_run || pass.converted + pass.overtaken == 0;
        if (!is_settled && passes < most_passes) {
            std::this_thread::sleep_for(pause_between_passes);
            continue;
        }
        for (const std::string& fault : pass.first_faults) std::cerr << "clhsm: " << fault << '\n';
        if (!is_settled) std::cerr << "clhsm: records keep coming that need converting; run this again\n";
        std::string left;
        for (const auto& [label, count] : pass.wrapped)
            append_item(left, ", ", counted(count) + " under " + in_quotes(label));
        if (pass.plain != 0) append_item(left, ", ", counted(pass.plain) + " plain");
        if (pass.faulty != 0) append_item(left, ", ", counted(pass.faulty) + " that cannot be converted");
        print(std::string(layout.collection) + (options.is_dry_run ? ": would convert " : ": converted ") +
              counted(converted) +
              (left.empty() ? "" : (options.is_dry_run ? ", and leave " : ". It now has ") + left) + ".\n");
        return is_settled && pass.faulty == 0;
    }
}

ExitStatus convert_database(const ConversionOptions& options, Aim aim) {
    const std::unique_ptr<MongoDatabase> database = open_mongodb(read_database_address(options.core, options.file));
    std::vector<const Layout*> layouts = layouts_of(options.core);
    if (database->count(layouts.front()->collection) == 0)
        throw std::runtime_error("the database " + in_quotes(database->name()) + " has no subscribers of " +
                                 options.core);
    const ArpfToken token(options);
    const Converter converter(token, options.storage_key);
    bool is_done = true;
    for (const Layout* layout : layouts) is_done &= convert_collection(*database, *layout, converter, options, aim);
    return is_done ? all_good : some_refused;
}

ExitStatus rotate_file(const ConversionOptions& options) {
    InputFile input(options.file);
    const ArpfToken token(options);
    const Converter converter(token, options.storage_key);
    HeldOutput output(input);
    NumberedLines lines(input);
    for (bool has_more = true; has_more;) {
        std::vector<std::pair<std::size_t, Document>> documents;
        std::vector<Record> records;
        while (records.size() < records_at_once) {
            const std::optional<std::string_view> line = lines.next();
            if (!(has_more = line.has_value())) break;
            if (bare_value(*line).empty()) continue;
            try {
                Document document = parse_document(bare_value(*line));
                Record record(document);
                if (record.is_plain()) throw std::invalid_argument("its keys are not wrapped");
                records.push_back(std::move(record));
                documents.emplace_back(lines.number(), std::move(document));
            } catch (const std::invalid_argument& fault) {
                output.refuse(lines.number(), fault.what());
            }
        }
        const std::vector<Converter::Converted> results = converter.convert(records);
        std::string text;
        for (std::size_t i = 0; i < results.size(); i++) {
            auto& [number, document] = documents[i];
            if (!results[i].fault.empty()) output.refuse(number, results[i].fault);
            const Document fields = changed_fields(records[i], results[i].record);
            for (const auto& field : fields.items()) document[pointer_to(field.key())] = field.value();
            text += document.dump() + "\n";
        }
        output.add(text, lines.number());
    }
    return output.finish();
}

} // namespace

ExitStatus subscriber_protect(const ConversionOptions& options) {
    prctl(PR_SET_DUMPABLE, 0); // plain keys pass through libraries that do not wipe them
    return convert_database(options, Aim::protect);
}

ExitStatus subscriber_rotate(const ConversionOptions& options) {
    prctl(PR_SET_DUMPABLE, 0);
    return options.core.empty() ? rotate_file(options) : convert_database(options, Aim::rotate);
}

} // namespace clhsm::cli
