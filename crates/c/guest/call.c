/* Runs one call, and ends it early: by a jump back, or else by ending the process. */

enum { MOST_FRAMES = 24, EXIT_FAULT = 70 };
/* A process retires once it holds this much more memory, which is looked at every so many calls.
 * Otherwise what one side leaks would one day be the other side's failure. */
enum { MOST_LEAKED = 256 << 20, LEAK_INTERVAL = 128 };

static struct {
    bool is_running;
    pthread_t thread;
    jmp_buf landing;
    /* The stack that the call uses is below `top`. If it is abandoned, it got down to `bottom`. */
    uintptr_t top, bottom;
    void (*function)(void);
} call;

/* The C library's own, as AddressSanitizer's takes long to find the stack from a signal handler. */
static void (*real_longjmp)(jmp_buf, int);
static int last_words = -1;

static void on_report(const char *report);

static bool is_in_call(void) {
    return call.is_running && pthread_equal(call.thread, pthread_self());
}

/* Tells the supervisor the outcome, as crates/side/src/worker/sanitizer.rs reads it, and ends. */
static _Noreturn void die(void) {
    unsigned char words[2 * sizeof message] = {1};
    struct twinfuzz_region parts[] = {{outcome, outcome_length},
                                      {message, length_of(message, sizeof message)}};
    size_t length = 1;
    for (int at = 0; at < 2; at++) {
        copy(words + length, &parts[at].length, 4);
        copy(words + length + 4, parts[at].start, parts[at].length);
        length += 4 + parts[at].length;
    }
    pwrite(last_words, words, length, 0);
    _Exit(EXIT_FAULT);
}

static void put_ending(enum ending ending, const char *name) {
    outcome_length = 0;
    put_byte(ending);
    if (name)
        put_name(name);
}

static _Noreturn void abandon(enum ending ending, const char *name) {
    put_ending(ending, name);
    if (!is_in_call()) {
        /* A thread of the function has nowhere to jump to, and code that loads has no input. */
        fprintf(stderr, "%s\n", message);
        die();
    }
    if (!call.bottom)
        call.bottom = (uintptr_t)__builtin_frame_address(0);
    real_longjmp(call.landing, 1);
    __builtin_unreachable();
}

/* Adds an address to the message of a finding. The supervisor takes the first that is in the
 * user's code as its place. */
static void add_frame(uintptr_t address) {
    uintptr_t offset = address - (uintptr_t)&__ehdr_start;
    char *end = message + length_of(message, sizeof message);
    if (offset > UINT32_MAX || end + 10 > message + sizeof message)
        return;
    *end++ = '\n';
    for (int shift = 28; shift >= 0; shift -= 4)
        *end++ = "0123456789abcdef"[offset >> shift & 0xf];
    *end = '\0';
}

static __attribute__((noinline)) _Noreturn void undefined(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message / 2, format, arguments);
    va_end(arguments);
    /* A frame starts with the address of its caller's frame, and the address to return to. */
    uintptr_t *frame = __builtin_frame_address(0);
    for (int depth = 0; depth < MOST_FRAMES; depth++) {
        add_frame(frame[1] - 1);
        if (frame[0] <= (uintptr_t)frame || frame[0] >= call.top || !is_in_call())
            break;
        frame = (uintptr_t *)frame[0];
    }
    add_frame((uintptr_t)call.function);
    abandon(UNDEFINED, "undefined");
}

static void retire_if_leaking(void) {
    static size_t calls, held_at_first;
    if (calls++ % LEAK_INTERVAL)
        return;
    size_t held = __sanitizer_get_current_allocated_bytes();
    if (calls == 1)
        held_at_first = held;
    if (held > held_at_first + MOST_LEAKED) {
        outcome_length = 0;
        die();
    }
}

static void run_once(const void *input, void (*body)(void), int fill) {
    release_all();
    result_fill = fill;
    cursor = input;
    outcome_length = 0;
    body();
}

static uint64_t hash_of_outcome(void) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t at = 0; at < outcome_length; at++)
        hash = (hash ^ outcome[at]) * 0x100000001b3;
    return hash;
}

struct twinfuzz_region twinfuzz_run(const void *input, size_t length, void (*body)(void),
                                    void (*function)(void)) {
    retire_if_leaking();
    /* The other side may be in C too. */
    __asan_set_error_report_callback(on_report);
    message[0] = '\0';
    room.input_length = length;
    call.thread = pthread_self();
    call.top = (uintptr_t)__builtin_frame_address(0);
    call.bottom = 0;
    call.function = function;
    call.is_running = true;
    if (_setjmp(call.landing) == 0) {
        run_once(input, body, BLANK);
        /* A part of the result still looks blank. Another fill shows whether that is chance. */
        if (may_be_unwritten) {
            uint64_t first = hash_of_outcome();
            run_once(input, body, ~BLANK & 0xff);
            if (hash_of_outcome() != first)
                undefined("the function succeeds without writing all of its result");
        }
    } else {
        /* The frames that were skipped have left their red zones behind. */
        __asan_unpoison_memory_region((void *)call.bottom, call.top - call.bottom);
        __asan_handle_no_return();
    }
    call.is_running = false;
    return (struct twinfuzz_region){outcome, outcome_length};
}

bool twinfuzz_is_watched(unsigned parameter) {
    return parameter < 64 && options.watch >> parameter & 1;
}

EXPORTED struct twinfuzz_region twinfuzz_message(void) {
    return (struct twinfuzz_region){message, length_of(message, sizeof message)};
}
