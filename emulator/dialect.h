#pragma once

namespace clhsm::emulator {

// Whether the program loaded the module under a Luna's name, or from the compatibility folder. Where a Luna departs
// from the standard and its programs count on that, the module then does so too.
bool is_loaded_as_luna();

} // namespace clhsm::emulator
