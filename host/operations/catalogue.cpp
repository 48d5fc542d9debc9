#include "host/operations/catalogue.h"

#include "host/kernels/all.h"
#include "host/lattice/falcon.h"
#include "host/lattice/pipelines.h"
#include "host/operations/authentication_kernels.h"
#include "host/operations/ecdsa.h"
#include "host/operations/ecdsa_signing.h"
#include "host/operations/ecqv.h"
#include "host/operations/slh_dsa.h"
#include "host/operations/suci.h"
#include "host/packets/pipelines.h"

namespace clhsm::host {

std::vector<const Pipeline*> all_pipelines() {
    std::vector<const Pipeline*> all{&suci_a_pipeline,
                                     &suci_b_pipeline,
                                     &ecdsa_digest_pipeline,
                                     &ecdsa_sha256_pipeline,
                                     &ecdsa_digest_signing_pipeline,
                                     &ecdsa_sha256_signing_pipeline,
                                     &ecqv_pipeline};
    for (const Pipeline& pipeline : authentication_pipelines()) all.push_back(&pipeline);
    for (const Pipeline* pipeline : usual_packet_pipelines()) all.push_back(pipeline);
    for (const Pipeline& pipeline : lattice_pipelines()) all.push_back(&pipeline);
    all.insert(all.end(), {&falcon_pipeline, &slh_dsa_pipeline(slh_dsa_128s), &slh_dsa_pipeline(slh_dsa_128f)});
    return all;
}

std::vector<const Kernel*> all_kernels() { return {kernels::all.begin(), kernels::all.end()}; }

} // namespace clhsm::host
