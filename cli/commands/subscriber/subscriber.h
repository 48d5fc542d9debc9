// The verbs of `clhsm subscriber`.
#pragma once

#include "cli/access/options.h"

namespace clhsm::cli {

struct StorageKeyOptions : LoginOptions {
    std::string label;
    bool gives_quintets = false;
};
ExitStatus subscriber_storage_key(const StorageKeyOptions& options);

struct TransportKeyOptions : LoginOptions {
    std::string label;
    std::string type;
    std::size_t components = 0;
    std::vector<std::string> component_files;
    std::optional<Bytes> check_value;
};
ExitStatus subscriber_transport_key(const TransportKeyOptions& options);

struct RecordOptions : TokenOptions {
    std::string storage_key;
    std::string file;
};

struct SubscriberImportOptions : RecordOptions {
    std::string core;
    std::string algorithm;
    std::string op_file;
    std::string transport_key;
    std::string op_transport_key;
    std::string transport_mode;
    std::optional<Bytes> transport_iv;
};
ExitStatus subscriber_import(const SubscriberImportOptions& options);

struct ConversionOptions : RecordOptions {
    std::string core;
    bool is_dry_run = false;
};
ExitStatus subscriber_protect(const ConversionOptions& options);
ExitStatus subscriber_rotate(const ConversionOptions& options);

struct VectorOptions : RecordOptions {
    std::string kind = "5g-aka";
    std::string network;
    std::optional<Bytes> sqn;
    std::optional<Bytes> amf;
    std::optional<Bytes> rand;
    std::optional<Bytes> auts;
};
ExitStatus subscriber_vector(const VectorOptions& options);
ExitStatus subscriber_resync(const VectorOptions& options);

} // namespace clhsm::cli
