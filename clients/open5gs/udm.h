/* Between the parts of the library for open5gs-udmd. */
#pragma once

/* The AMF makes 404 reject cause #7, after which a phone takes its SIM for invalid. It makes 504 cause #90, after which
 * the phone tries again in ten seconds. 500 and 503 become #111, and a wait of twelve minutes. */
enum { BAD_REQUEST = 400, UNAUTHORIZED = 401, NOT_FOUND = 404, SERVER_ERROR = 500, GATEWAY_TIMEOUT = 504 };
enum { SUCCESS = 200 };

/* If the UDM's next answer has the status `expected`, it becomes an error with `status`. Zero takes that back. */
void replace_next_answer(int expected, int status, const char* title);

/* Returns FAILED or zero. */
int connect_for_sucis(void);
