/* The last thread to let go of an exception frees it. The C++ library counts the holders where ThreadSanitizer cannot
 * see, so that would look like a race with the others. The linker sends both ways of letting go through here. */
void AnnotateIgnoreWritesBegin(const char* file, int line);
void AnnotateIgnoreWritesEnd(const char* file, int line);

void end_catch(void) __asm__("__real___cxa_end_catch");
void end_catch_unwatched(void) __asm__("__wrap___cxa_end_catch");
void release(void* pointer) __asm__("__real__ZNSt15__exception_ptr13exception_ptr10_M_releaseEv");
void release_unwatched(void* pointer) __asm__("__wrap__ZNSt15__exception_ptr13exception_ptr10_M_releaseEv");

void end_catch_unwatched(void) {
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    end_catch();
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

void release_unwatched(void* pointer) {
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    release(pointer);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}
