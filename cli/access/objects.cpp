#include "cli/access/objects.h"

#include "cli/output/list_filter.h"
#include "emulator/objects/description.h"

namespace clhsm::cli {

Attributes attributes_of(const client::Template& object) {
    Attributes attributes;
    for (const CK_ATTRIBUTE& given : object.attributes())
        attributes.set(given.type, {static_cast<const std::uint8_t*>(given.pValue), given.ulValueLen});
    return attributes;
}

std::vector<ListedObject> home_network_keys(admin::Login& login, CK_OBJECT_CLASS half, std::uint8_t id) {
    std::vector<ListedObject> found =
        login.objects(attributes_of(client::Template().number(CKA_CLASS, half).bytes(CKA_ID, bytes_of_value(id))));
    std::erase_if(found, [](const ListedObject& key) { return !admin::has_profile(key.attributes); });
    return found;
}

admin::ObjectFilter filter_of(const PickOptions& options) {
    Attributes wanted;
    if (!options.label.empty()) wanted.set(CKA_LABEL, bytes_of(options.label));
    if (options.key_id) wanted.set(CKA_ID, bytes_of_value(*options.key_id));
    if (options.id) wanted.set(CKA_ID, *options.id);
    if (options.ouid) wanted.set(CKA_OUID, *options.ouid);
    if (wanted.empty()) throw std::runtime_error("say which key, with --label, --id, --hn-id or --ouid");
    return {wanted, options.key_id.has_value(), options.object_class};
}

std::vector<ListedObject> picked(admin::Login& login, const admin::ObjectFilter& filter) {
    std::vector<ListedObject> found = login.objects(filter.wanted);
    std::erase_if(found, [&](const ListedObject& object) { return !filter.matches(object.attributes); });
    if (found.empty()) throw_none_picked();
    return found;
}

void throw_none_picked() {
    throw std::runtime_error("the partition has no such object; `clhsm key list --all` shows what it has");
}

void report(const char* verb, const Attributes& object) {
    print(std::string(verb) + " " + describe_kind(object) + " " + describe_names(object) + "\n");
}

} // namespace clhsm::cli
