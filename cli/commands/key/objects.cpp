// The verbs that show, change and delete any object.
#include "cli/access/objects.h"
#include "cli/commands/key/key.h"
#include "cli/output/list_filter.h"
#include "cli/output/listing.h"
#include "cli/output/pem.h"
#include "emulator/objects/dates.h"
#include "emulator/objects/description.h"
#include "emulator/objects/rules.h"
#include "support/text.h"
#include "support/utc.h"

namespace clhsm::cli {
namespace {

constexpr auto property_names = std::to_array<UseName>({{"sensitive", CKA_SENSITIVE},
                                                        {"extractable", CKA_EXTRACTABLE},
                                                        {"trusted", CKA_TRUSTED},
                                                        {"wrap-with-trusted", CKA_WRAP_WITH_TRUSTED},
                                                        {"wrap-only", CKA_CLHSM_WRAP_ONLY},
                                                        {"suspended", CKA_CLHSM_SUSPENDED}});

std::string words_for(const Attributes& object, std::span<const UseName> names) {
    std::string words;
    for (const UseName& name : names) {
        if (object.flag(name.flag)) append_item(words, ",", name.word);
    }
    return words;
}

std::string properties_of(const Attributes& object, emulator::Duties duties) {
    std::string words = words_for(object, property_names);
    const bool shows_duty = object.flag(CKA_TRUSTED) || object.flag(CKA_CLHSM_WRAP_ONLY);
    if (const std::string names = emulator::names_of(duties & ~(shows_duty ? emulator::Duty::wrapping : 0U));
        !names.empty())
        append_item(words, ",", names);
    for (const auto& [name, type] : {std::pair("start=", CKA_START_DATE), {"end=", CKA_END_DATE}}) {
        if (const std::optional<emulator::Day> day = emulator::parse_date(object.bytes_or_none(type)))
            append_item(words, ",", name + utc_date(std::chrono::sys_seconds(*day).time_since_epoch().count()));
    }
    for (const auto& [name, type] : {std::pair("usage-count=", CKA_USAGE_COUNT), {"usage-limit=", CKA_USAGE_LIMIT}}) {
        if (object.has(type)) append_item(words, ",", name + std::to_string(object.number(type)));
    }
    return words;
}

Attributes changes_for(const Attributes& object, const KeySetOptions& options) {
    Attributes changes;
    if (!options.new_label.empty()) changes.set(CKA_LABEL, bytes_of(options.new_label));
    for (const UseName& use : use_names) {
        if (!options.uses.empty() && object.has(use.flag))
            changes.set_flag(use.flag, std::count(options.uses.begin(), options.uses.end(), use.word) > 0);
    }
    if (options.start_date && object.has(CKA_START_DATE)) changes.set(CKA_START_DATE, *options.start_date);
    if (options.end_date && object.has(CKA_END_DATE)) changes.set(CKA_END_DATE, *options.end_date);
    if (options.usage_limit && has_secrets(object)) changes.set_number(CKA_USAGE_LIMIT, *options.usage_limit);
    // A public key has a count only if a program gave it one.
    if (options.usage_count && (has_secrets(object) || object.has(CKA_USAGE_COUNT)))
        changes.set_number(CKA_USAGE_COUNT, *options.usage_count);
    if (options.unextractable && has_secrets(object)) changes.set_flag(CKA_EXTRACTABLE, false);
    if (options.only_trusted_wrap && has_secrets(object)) changes.set_flag(CKA_WRAP_WITH_TRUSTED, true);
    return changes;
}

ExitStatus set_trust(const PickOptions& options, bool is_trusted) {
    const admin::ObjectFilter filter = filter_of(options);
    const Administrator hsm(options);
    hsm.approve();
    const std::unique_ptr<admin::Login> login = hsm.log_in(hsm.partition(), CKU_SO);
    std::vector<ListedObject> objects = picked(*login, filter);
    std::erase_if(objects, [](const ListedObject& object) { return !object.attributes.has(CKA_TRUSTED); });
    if (objects.empty()) throw_none_picked();
    // Otherwise a crypto officer could slip in a key of their own under the same label.
    if (is_trusted && objects.size() > 1)
        throw std::runtime_error("several objects match; pick one with --class or --ouid");
    for (const ListedObject& object : objects) {
        login->set_trust(object, is_trusted);
        report(is_trusted ? "Trusted" : "No longer trusted:", object.attributes);
    }
    return all_good;
}

// Among keys that share an id, the wrong one would go with the right one.
void require_one_key(const std::vector<ListedObject>& objects, const PickOptions& options) {
    std::set<Bytes> keys;
    for (const ListedObject& object : objects)
        keys.insert(to_bytes(object.attributes.bytes_or_none(CKA_PUBLIC_KEY_INFO)));
    if (options.key_id && keys.size() > 1)
        throw std::runtime_error("several keys share id " + std::to_string(*options.key_id) +
                                 "; pick one with --label");
}

ExitStatus set_suspension(const PickOptions& options, bool is_suspended) {
    const admin::ObjectFilter filter = filter_of(options);
    const Administrator hsm(options);
    const std::unique_ptr<admin::Login> login = hsm.log_in();
    std::vector<ListedObject> keys = picked(*login, filter);
    std::erase_if(keys, [](const ListedObject& object) { return !has_secrets(object.attributes); });
    if (keys.empty()) throw std::runtime_error("only a private or secret key can be suspended");
    require_one_key(keys, options);
    Attributes change;
    change.set_flag(CKA_CLHSM_SUSPENDED, is_suspended);
    std::vector<admin::ObjectChange> changes(keys.size());
    std::ranges::transform(keys, changes.begin(), [&](const ListedObject& key) {
        return admin::ObjectChange{key, change};
    });
    for (const Attributes& key : login->edit(changes)) report(is_suspended ? "Suspended" : "Resumed", key);
    return all_good;
}

} // namespace

ExitStatus object_list(const KeyListOptions& options) {
    const Administrator hsm(options);
    std::vector<std::vector<Cell>> rows;
    for (const ListedObject& listed : hsm.log_in()->objects({})) {
        const Attributes& object = listed.attributes;
        rows.push_back({class_name_of(object), type_name_of(object), to_hex(object.bytes_or_none(CKA_ID)),
                        std::string(text_of(object.bytes(CKA_LABEL))), words_for(object, use_names),
                        properties_of(object, listed.duties), to_hex(object.bytes(CKA_OUID))});
    }
    print_listing({"class", "type", "id", "label", "uses", "properties", "ouid"}, rows, options.json);
    return all_good;
}

ExitStatus object_public(const PickOptions& options) {
    const admin::ObjectFilter filter = filter_of(options);
    const Administrator hsm(options);
    std::set<Bytes> keys;
    for (const ListedObject& object : picked(*hsm.log_in(), filter))
        keys.insert(to_bytes(object.attributes.bytes_or_none(CKA_PUBLIC_KEY_INFO)));
    keys.erase(Bytes());
    if (keys.size() != 1)
        throw std::runtime_error(keys.empty() ? "that object has no public key"
                                              : "several keys match; pick one with --ouid");

    print(in_pem("PUBLIC KEY", *keys.begin()));
    return all_good;
}

ExitStatus object_set(const KeySetOptions& options) {
    if (options.new_label.empty() && options.uses.empty() && !options.unextractable && !options.only_trusted_wrap &&
        !options.start_date && !options.end_date && !options.usage_limit && !options.usage_count)
        throw std::runtime_error("say what to change; see --help");
    const admin::ObjectFilter filter = filter_of(options);
    const Administrator hsm(options);
    const std::unique_ptr<admin::Login> login = hsm.log_in();
    const std::vector<ListedObject> objects = picked(*login, filter);
    require_one_key(objects, options);
    std::vector<admin::ObjectChange> changes;
    changes.reserve(objects.size());
    for (const ListedObject& object : objects) changes.push_back({object, changes_for(object.attributes, options)});
    for (const Attributes& object : login->edit(changes)) report("Changed", object);
    return all_good;
}

ExitStatus object_delete(const KeyDeleteOptions& options) {
    const admin::ObjectFilter filter = filter_of(options);
    const Administrator hsm(options);
    const std::unique_ptr<admin::Login> login = hsm.log_in();
    std::vector<ListedObject> objects = picked(*login, filter);
    require_one_key(objects, options);
    for (const ListedObject& object : objects) {
        if (!object.attributes.flag(CKA_DESTROYABLE)) throw std::runtime_error("an object's CKA_DESTROYABLE is false");
        if (!options.yes) report("Would delete", object.attributes);
    }
    if (!options.yes) throw std::runtime_error("nothing was deleted; give --yes to do it");
    // Private keys last, so that no public key is ever left without one.
    std::stable_partition(objects.begin(), objects.end(),
                          [](const ListedObject& object) { return !has_secrets(object.attributes); });
    for (const ListedObject& object : objects) {
        login->destroy(object);
        report("Deleted", object.attributes);
    }
    return all_good;
}

ExitStatus object_suspend(const PickOptions& options) { return set_suspension(options, true); }
ExitStatus object_resume(const PickOptions& options) { return set_suspension(options, false); }
ExitStatus object_trust(const PickOptions& options) { return set_trust(options, true); }
ExitStatus object_distrust(const PickOptions& options) { return set_trust(options, false); }

} // namespace clhsm::cli
