// Creating, wrapping, reading, changing and finding objects.
#include "network/client/entry.h"
#include "support/handles.h"

namespace clhsm::remote {
namespace {

using WireTemplate = google::protobuf::RepeatedPtrField<v1::Attribute>;

void put_attributes(WireTemplate& wire, std::span<const CK_ATTRIBUTE> checked, bool are_elements) {
    for (const CK_ATTRIBUTE& attribute : checked) {
        v1::Attribute& added = *wire.Add();
        added.set_type(attribute.type);
        added.set_is_element(are_elements);
        if (emulator::holds_template(attribute.type)) {
            put_attributes(wire, pkcs11::nested_template(attribute), true);
        } else {
            added.mutable_value()->assign(text_of(pkcs11::value_of(attribute)));
        }
    }
}

// A request about objects. Its templates may hold keys, so they are wiped.
class Order {
public:
    Order(v1::Function function, Client& client, const RemoteSession& session,
          CK_OBJECT_HANDLE object = CK_INVALID_HANDLE)
        : client_(client), request_(request_for(function, &session)) {
        request_.set_object(object);
    }
    Order(const Order&) = delete;
    Order& operator=(const Order&) = delete;
    ~Order() {
        for (WireTemplate* list : {request_.mutable_attributes(), request_.mutable_private_attributes()}) {
            for (v1::Attribute& one : *list) wipe(one.mutable_value()->data(), one.value().size());
        }
    }

    Request& request() { return request_; }

    Order& with(const CK_MECHANISM* mechanism) {
        *request_.mutable_mechanism() = SentMechanism(required(mechanism)).wire();
        return *this;
    }
    Order& with(const CK_ATTRIBUTE* attributes, CK_ULONG count, bool is_private = false) {
        put_attributes(is_private ? *request_.mutable_private_attributes() : *request_.mutable_attributes(),
                       pkcs11::checked_template(attributes, count), false);
        return *this;
    }
    Order& with_data(const CK_BYTE* data, CK_ULONG size) {
        request_.set_data(sendable(client_, array_of(data, size)));
        return *this;
    }
    Order& with_objects(std::span<const CK_OBJECT_HANDLE> objects) {
        request_.mutable_numbers()->Assign(objects.begin(), objects.end());
        return *this;
    }
    Order& with_passwords(std::span<const ByteView> passwords) {
        for (const ByteView password : passwords) request_.add_attributes()->mutable_value()->assign(text_of(password));
        return *this;
    }

    Reply send() {
        emulator::require(request_.ByteSizeLong() <= client_.most_data(), CKR_ARGUMENTS_BAD,
                          "the template is longer than the server takes");
        return may_change_store() ? client_.change_store(request_) : client_.ask(request_);
    }

    // The outputs are checked first, so that a call that cannot report a new object does not make one.
    CK_RV make(std::initializer_list<CK_OBJECT_HANDLE*> outputs) {
        for (CK_OBJECT_HANDLE* output : outputs) required(output);
        const Reply reply = send();
        if (reply.code() != CKR_OK) return code_of(reply);
        emulator::require(reply.numbers_size() == std::ssize(outputs), CKR_DEVICE_ERROR,
                          "the server names no new object");
        int place = 0;
        for (CK_OBJECT_HANDLE* output : outputs) *output = reply.numbers(place++);
        return CKR_OK;
    }

private:
    bool may_change_store() {
        const v1::Function function = request_.function();
        if (function == v1::FIND_OBJECTS) return false;
        const bool changes_object = function == v1::SET_ATTRIBUTES || function == v1::DESTROY_OBJECT;
        if (changes_object) return client_.state().is_stored(request_.object());
        if (function == v1::DESTROY_OBJECTS)
            return std::ranges::any_of(request_.numbers(),
                                       std::bind_front(&ApplicationState::is_stored, &client_.state()));
        if (function == v1::INSERT_OBJECTS)
            return request_.has_room() && emulator::has_token_objects(bytes_of(request_.data()));
        std::optional<bool> is_token;
        for (const WireTemplate* list : {&request_.attributes(), &request_.private_attributes()}) {
            for (const v1::Attribute& one : *list) {
                if (one.type() == CKA_TOKEN && !one.is_element())
                    is_token = is_token.value_or(false) || one.value() != std::string(1, CK_FALSE);
            }
        }
        return is_token.value_or(function == v1::COPY_OBJECT && client_.state().is_stored(request_.object()));
    }

    Client& client_;
    Request request_;
};

void prepare_to_change(Client& client, const RemoteSession& own, CK_OBJECT_HANDLE object) {
    for (const std::shared_ptr<RemoteSession>& session : client.state().sessions(own.slot))
        start_held(*session, [&](CK_OBJECT_HANDLE key) { return key == object && key != CK_INVALID_HANDLE; });
}

} // namespace

CK_RV C_CreateObject(CK_SESSION_HANDLE handle, CK_ATTRIBUTE* attributes, CK_ULONG count, CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        return Order(v1::CREATE_OBJECT, client, session).with(attributes, count).make({output});
    });
}

CK_RV C_CopyObject(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ATTRIBUTE* attributes, CK_ULONG count,
                   CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        return Order(v1::COPY_OBJECT, client, session, object).with(attributes, count).make({output});
    });
}

CK_RV C_GenerateKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_ATTRIBUTE* attributes, CK_ULONG count,
                    CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        return Order(v1::GENERATE_KEY, client, session).with(mechanism).with(attributes, count).make({output});
    });
}

CK_RV C_GenerateKeyPair(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_ATTRIBUTE* public_attributes,
                        CK_ULONG public_count, CK_ATTRIBUTE* private_attributes, CK_ULONG private_count,
                        CK_OBJECT_HANDLE* public_output, CK_OBJECT_HANDLE* private_output) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        Order order(v1::GENERATE_KEY_PAIR, client, session);
        order.with(mechanism).with(public_attributes, public_count).with(private_attributes, private_count, true);
        return order.make({public_output, private_output});
    });
}

CK_RV C_DeriveKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE base, CK_ATTRIBUTE* attributes,
                  CK_ULONG count, CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        return Order(v1::DERIVE_KEY, client, session, base).with(mechanism).with(attributes, count).make({output});
    });
}

CK_RV C_UnwrapKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE unwrapping_key, CK_BYTE* wrapped,
                  CK_ULONG wrapped_size, CK_ATTRIBUTE* attributes, CK_ULONG count, CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        Order order(v1::UNWRAP_KEY, client, session, unwrapping_key);
        return order.with(mechanism).with_data(wrapped, wrapped_size).with(attributes, count).make({output});
    });
}

CK_RV C_WrapKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE wrapping_key, CK_OBJECT_HANDLE key,
                CK_BYTE* output, CK_ULONG* output_size) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        Order order(v1::WRAP_KEY, client, session, wrapping_key);
        offer_room(order.with(mechanism).request(), output, output_size);
        order.request().set_other_object(key);
        return give_output(order.send(), output, output_size);
    });
}

CK_RV C_EncapsulateKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key,
                       CK_ATTRIBUTE* attributes, CK_ULONG count, CK_BYTE* ciphertext, CK_ULONG* ciphertext_size,
                       CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        Order order(v1::ENCAPSULATE_KEY, client, session, key);
        offer_room(order.with(mechanism).with(attributes, count).request(), ciphertext, ciphertext_size);
        if (ciphertext != nullptr) required(output);
        const Reply reply = order.send();
        if (ciphertext != nullptr && reply.numbers_size() == 1) *output = reply.numbers(0);
        return give_output(reply, ciphertext, ciphertext_size);
    });
}

CK_RV C_DecapsulateKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key,
                       CK_ATTRIBUTE* attributes, CK_ULONG count, CK_BYTE* ciphertext, CK_ULONG ciphertext_size,
                       CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        Order order(v1::DECAPSULATE_KEY, client, session, key);
        return order.with(mechanism).with_data(ciphertext, ciphertext_size).with(attributes, count).make({output});
    });
}

CK_RV C_DestroyObject(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        prepare_to_change(client, session, object);
        return code_of(Order(v1::DESTROY_OBJECT, client, session, object).send());
    });
}

CK_RV CA_DestroyMultipleObjects(CK_SESSION_HANDLE handle, CK_ULONG count, CK_OBJECT_HANDLE* objects,
                                CK_ULONG* destroyed) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        required(destroyed) = 0;
        const std::span listed = pkcs11::listed_objects(objects, count);
        for (const CK_OBJECT_HANDLE object : listed) prepare_to_change(client, session, object);
        require_ok(Order(v1::DESTROY_OBJECTS, client, session).with_objects(listed).send());
        *destroyed = count;
        return CKR_OK;
    });
}

CK_RV extract_objects(CK_SESSION_HANDLE handle, std::span<const CK_OBJECT_HANDLE> objects,
                      const emulator::BlobPasswords& passwords, CK_BYTE* blob, CK_ULONG* blob_size) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        Order order(v1::EXTRACT_OBJECTS, client, session);
        offer_room(order.with_objects(objects).with_passwords(passwords.all).request(), blob, blob_size);
        order.request().set_count(passwords.needed);
        return give_output(order.send(), blob, blob_size);
    });
}

CK_RV insert_objects(CK_SESSION_HANDLE handle, ByteView blob, std::span<const ByteView> passwords,
                     CK_OBJECT_HANDLE* objects, CK_ULONG* count) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        Order order(v1::INSERT_OBJECTS, client, session);
        order.with_passwords(passwords).with_data(blob.data(), blob.size());
        CK_ULONG& room = required(count);
        if (objects != nullptr) order.request().set_room(room);
        const Reply reply = order.send();
        if (reply.code() == CKR_OK && objects != nullptr)
            return pkcs11::give_list(std::vector(reply.numbers().begin(), reply.numbers().end()), objects, count);
        if (reply.reason().empty()) room = reply.size();
        return code_of(reply);
    });
}

CK_RV C_SetAttributeValue(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ATTRIBUTE* attributes, CK_ULONG count) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        prepare_to_change(client, session, object);
        return code_of(Order(v1::SET_ATTRIBUTES, client, session, object).with(attributes, count).send());
    });
}

CK_RV C_GetObjectSize(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ULONG* size) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        const Reply reply = Order(v1::GET_OBJECT_SIZE, client, session, object).send();
        if (reply.code() == CKR_OK) required(size) = reply.size();
        return code_of(reply);
    });
}

CK_RV C_GetAttributeValue(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ATTRIBUTE* attributes, CK_ULONG count) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        const std::span<CK_ATTRIBUTE> wanted = array_of(attributes, count);
        Order order(v1::GET_ATTRIBUTES, client, session, object);
        for (const CK_ATTRIBUTE& one : wanted) order.request().add_numbers(one.type);
        Reply reply = order.send();
        if (reply.code() != CKR_OK) return code_of(reply);
        const auto values = emulator::Attributes::decode(to_secret(bytes_of(reply.data())));
        wipe(reply.mutable_data()->data(), reply.data().size());
        if (!values) throw Error(CKR_DEVICE_ERROR, "the server's answer is malformed");
        return pkcs11::give_attributes(*values, wanted, [&](CK_ATTRIBUTE_TYPE type) {
            return std::count(reply.numbers().begin(), reply.numbers().end(), type) != 0;
        });
    });
}

// All that is found comes at once, so a search outlasts its member.
CK_RV C_FindObjectsInit(CK_SESSION_HANDLE handle, CK_ATTRIBUTE* attributes, CK_ULONG count) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        Order order(v1::FIND_OBJECTS, client, session);
        order.with(attributes, count);
        session.operations.start_search(emulator::dialect_for(client.settings().is_luna_client), [&] {
            const Reply reply = order.send();
            require_ok(reply);
            return reply.numbers();
        });
        return CKR_OK;
    });
}

CK_RV C_FindObjects(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE* objects, CK_ULONG room, CK_ULONG* output) {
    return with_session(handle, [&](Client& /*client*/, RemoteSession& session) {
        CK_ULONG& count = required(output);
        count = session.operations.continue_search(array_of(objects, room));
        return CKR_OK;
    });
}

CK_RV C_FindObjectsFinal(CK_SESSION_HANDLE handle) {
    return with_session(handle, [&](Client& /*client*/, RemoteSession& session) {
        session.operations.end_search();
        return CKR_OK;
    });
}

} // namespace clhsm::remote
