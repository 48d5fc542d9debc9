#include "cli/command_line/command_line.h"

#include <iostream>

int main(int argc, char** argv) try {
    using namespace clhsm::cli;
    CommandLine line;
    add_creation(line, line.root(), "init");
    add_device_verbs(line);
    add_key_verbs(line);
    add_subscriber_verbs(line);
    add_work_verbs(line);
    add_administration_verbs(line);
    return line.run(argc, argv);
} catch (const std::exception& error) { // from setting up the verbs, since `run` reports its own
    std::cerr << "clhsm: " << error.what() << '\n';
    return 2;
}
