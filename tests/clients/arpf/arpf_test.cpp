#include "clhsm/arpf.h"
#include "tests/support/subscribers.h"

namespace clhsm::test {
namespace {

clhsm_arpf_key key_of(const std::string& text) {
    clhsm_arpf_key key{static_cast<std::uint32_t>(text.size() / 2), {}};
    std::ranges::copy(hex(text), key.bytes);
    return key;
}

// On clhsm as it is, or with only the functions that a Luna has.
struct Library : Subscribers {
    Handle<clhsm_arpf, clhsm_arpf_free> arpf;
    std::string reason = std::string(512, '\0');

    void open(bool is_luna) {
        // A Luna has no rule against unwrapping a key from under a storage key.
        if (is_luna) output_of("clhsm partition policy --open on");
        for (const char* label : {"old", "new"})
            output_of("clhsm key generate --type aes-256 --use sign,encrypt,wrap,unwrap --label " + std::string(label));
        const std::string plain = (programs.parent_path() / "lib/libplain-module.so").string();
        clhsm_arpf* made = nullptr;
        REQUIRE(clhsm_arpf_new((is_luna ? "pkcs11:?module-path=" + plain : "pkcs11:").c_str(), nullptr, 0, &made,
                               nullptr, 0) == CLHSM_ARPF_OK);
        arpf.reset(made);
        REQUIRE(clhsm_arpf_connect(made, reason.data(), reason.size()) == CLHSM_ARPF_OK);
        CHECK(reason.starts_with(is_luna ? "luna" : "batch"));
    }

    clhsm_arpf_request request_for(const std::string& key, const std::string& operator_key) {
        const std::array plain{key_of(key), key_of(operator_key)};
        std::array<clhsm_arpf_key, 2> first{};
        std::array<clhsm_arpf_key, 2> moved{};
        const clhsm_arpf_source source{"old", CLHSM_ARPF_KWP, {}};
        clhsm_arpf_wrap(arpf.get(), "old", nullptr, plain.data(), first.data(), 2, reason.data(), reason.size());
        INFO(reason.c_str());
        REQUIRE(clhsm_arpf_wrap(arpf.get(), "new", &source, first.data(), moved.data(), 2, nullptr, 0) ==
                CLHSM_ARPF_OK);
        clhsm_arpf_request request{moved[0], moved[1], {0, 0, 0, 0, 0, 32}, {0x80, 0}, {}, {}};
        std::ranges::copy(hex(card::rand), request.rand);
        std::ranges::copy(hex(card::auts), request.auts);
        return request;
    }

    // AUTN, the key and XRES, or SQN, or the status.
    std::vector<std::string> ask(clhsm_arpf_kind kind, const char* algorithm, ByteView network,
                                 const std::vector<clhsm_arpf_request>& requests, const char* label = "new") {
        const clhsm_arpf_context context{kind, label, algorithm, network.data(), network.size(), 1};
        std::vector<clhsm_arpf_answer> answers(requests.size());
        clhsm_arpf_answer_all(arpf.get(), &context, requests.data(), answers.data(), answers.size(), reason.data(),
                              reason.size());
        std::vector<std::string> texts;
        texts.reserve(answers.size());
        for (const clhsm_arpf_answer& one : answers) {
            texts.push_back(one.status != CLHSM_ARPF_OK ? std::to_string(one.status)
                            : kind == CLHSM_ARPF_RESYNC
                                ? to_hex(one.sqn)
                                : to_hex(join({one.autn, one.key, ByteView(one.xres).first(one.xres_size)})));
        }
        return texts;
    }
};

using Texts = std::vector<std::string>;

} // namespace

TEST_CASE_METHOD(Library, "Both routes give the same vectors, and a bad record fails alone", "[sidf]") {
    const bool is_luna = GENERATE(false, true);
    open(is_luna);
    const ByteView name = bytes_of(card::network);
    for (const char* algorithm : {"", "Milenage, OP"}) {
        const clhsm_arpf_request good = request_for(card::ki, *algorithm == '\0' ? card::opc : card::op);
        std::vector all(5, good);
        all[0].key.bytes[3] ^= 1;
        all[1].operator_key.size = 0;
        all[2].key.size = 4000;
        all[3].auts[13] ^= 1;
        const auto with = [](const std::string& rest) {
            return Texts{"50", "50", "50", card::autn + rest, card::autn + rest};
        };
        CHECK(ask(CLHSM_ARPF_5G_AKA, algorithm, name, all) == with(card::kausf + card::xres_star));
        CHECK(ask(CLHSM_ARPF_EAP_AKA_PRIME, algorithm, name, all) == with(card::ck_and_ik_prime + card::res));
        CHECK(ask(CLHSM_ARPF_EPS, algorithm, hex("00f110"), all) == with(card::kasme + card::res));
        CHECK(ask(CLHSM_ARPF_UMTS, algorithm, {}, all) == with(card::ck_and_ik + card::res));
        CHECK(ask(CLHSM_ARPF_RESYNC, algorithm, {}, all) == Texts{"50", "50", "50", "1", "000000001234"});
    }

    // TS 35.232 test set 1, and TS 35.236 case 2b, whose constants differ but not its OPc.
    clhsm_arpf_request tuak = request_for(to_hex(Bytes(16, 0xab)), to_hex(Bytes(32, 0x55)));
    std::ranges::fill(tuak.rand, 0x42);
    std::ranges::fill(tuak.sqn, 0x11);
    std::ranges::fill(tuak.amf, 0xff);
    CHECK(ask(CLHSM_ARPF_UMTS, "tuak,res=4,op", {}, {tuak}) ==
          Texts{"608e0f8a8145fffff9a54e6aeaa8618d"
                "d71a1e5c6caffe986a26f783e5c78be1be849fa2564f869aecee6f62d4337e72"
                "657acd64"});
    const std::string key = "e0e1e2e3e4e5e6e7e8e9eaebecedeeef";
    const Texts from_op = ask(CLHSM_ARPF_5G_AKA, "milenage-256,ck=32,ik=32,op", name,
                              {request_for(key, "c0c1c2c3c4c5c6c7c8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedf")});
    CHECK(from_op.front().size() == (is_luna ? 2 : 128));
    CHECK(from_op == ask(CLHSM_ARPF_5G_AKA, "milenage-256,ck=32,ik=32", name,
                         {request_for(key, "8ca2c4c72789cca5d2b1b2365b4c84699d27726c6d4bb9e80fe06e9b5ffd79cf")}));
}

TEST_CASE_METHOD(Library, "A fault in a whole call reaches every answer, and a deleted key stops at once", "[sidf]") {
    open(false);
    const std::vector two(2, request_for(card::ki, card::opc));
    CHECK(ask(CLHSM_ARPF_EPS, "", Bytes(4), two) == Texts{"2", "2"});
    CHECK(ask(CLHSM_ARPF_5G_AKA, "", Bytes(256), two) == Texts{"2", "2"});
    CHECK(ask(CLHSM_ARPF_UMTS, "comp128", {}, two) == Texts{"50", "50"});
    CHECK(ask(CLHSM_ARPF_UMTS, "", {}, two, "first") == Texts{"52", "52"});
    CHECK(ask(CLHSM_ARPF_UMTS, "", {}, two, nullptr) == Texts{"51", "51"});
    CHECK(ask(CLHSM_ARPF_UMTS, "", {}, two).back().starts_with(card::autn));
    output_of("clhsm key delete --label new --yes");
    CHECK(ask(CLHSM_ARPF_UMTS, "", {}, two) == Texts{"51", "51"});
    CHECK_HAS(reason, "no secret key with the label 'new'");
    CHECK(clhsm_arpf_answer_all(arpf.get(), nullptr, two.data(), nullptr, 2, nullptr, 0) == CLHSM_ARPF_BAD_CALL);
}

} // namespace clhsm::test
