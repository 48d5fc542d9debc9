#include "host/core/kernel.h"

#include "support/text.h"

namespace clhsm::host {

const NativeBuild& Kernel::build_for(NativeTarget target) const {
    const NativeBuild* found = nullptr;
    for (const NativeBuild& build : native) {
        const bool may_stand_in = found == nullptr && build.target.form != FieldForm::u52;
        if (build.target.instructions == target.instructions && (may_stand_in || build.target.form == target.form))
            found = &build;
    }
    if (found == nullptr) throw std::logic_error(std::string(name) + " was not built for that instruction set");
    return *found;
}

std::optional<std::string_view> Kernel::declared(std::string_view macro) const {
    const std::string definition = "\n#define " + std::string(macro) + ' ';
    std::string_view rest = source;
    const std::size_t start = rest.find(definition);
    if (start == std::string_view::npos) return std::nullopt;
    rest.remove_prefix(start + definition.size());
    return take_until(rest, '\n');
}

} // namespace clhsm::host
