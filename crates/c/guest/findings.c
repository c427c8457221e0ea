/* Turns what the sanitizers find into outcomes. The compiler's checks call the handlers here in
 * place of those in the sanitizers' runtimes, which report each place once and then exit. */

/* A fault this near to the stack pointer is the end of the stack. */
enum { STACK_REACH = 1 << 16, SIGNAL_STACK = 1 << 18 };

/* Names a faulty address by its shadow byte, as AddressSanitizer does. */
static const char *kind_of_fault(uintptr_t address) {
    size_t scale, offset;
    __asan_get_shadow_mapping(&scale, &offset);
    const unsigned char *shadow = (const unsigned char *)(address >> scale) + offset;
    /* A small number counts the good bytes at the end of an object. */
    switch (*shadow < 0x80 ? shadow[1] : *shadow) {
    case 0xf1 ... 0xf3:
    case 0xca ... 0xcb:
        return "stack-buffer-overflow";
    case 0xf5:
        return "stack-use-after-return";
    case 0xf7:
        return "buffer overflow of an argument";
    case 0xf8:
        return "stack-use-after-scope";
    case 0xf9:
        return "global-buffer-overflow";
    case 0xfd:
        return "heap-use-after-free";
    default:
        return "heap-buffer-overflow";
    }
}

static _Noreturn void bad_access(const volatile void *start, size_t size, const char *access) {
    const volatile void *faulty = __asan_region_is_poisoned(start, size);
    undefined("%s: %s of size %zu", kind_of_fault((uintptr_t)(faulty ? faulty : start)), access,
              size);
}

static void check(const volatile void *start, size_t size, const char *access) {
    if (size > LANE_SIZE)
        undefined("negative-size-param: %s of size %zd", access, size);
    if (__asan_region_is_poisoned(start, size))
        bad_access(start, size, access);
}

void twinfuzz_check_read(const volatile void *start, size_t size) {
    check(start, size, "read");
}

#define ACCESSES(name, access)                                                                     \
    void name##1(void *at) { bad_access(at, 1, access); }                                          \
    void name##2(void *at) { bad_access(at, 2, access); }                                          \
    void name##4(void *at) { bad_access(at, 4, access); }                                          \
    void name##8(void *at) { bad_access(at, 8, access); }                                          \
    void name##16(void *at) { bad_access(at, 16, access); }                                        \
    void name##_n(void *at, size_t size) { bad_access(at, size, access); }
ACCESSES(__asan_report_load, "read")
ACCESSES(__asan_report_store, "write")

/* What the checks of UndefinedBehaviorSanitizer pass to their handlers. */
struct type {
    /* An integer's `info` has the logarithm of its width above a bit for its sign. */
    uint16_t kind, info;
    char name[];
};
struct site {
    const char *file;
    uint32_t line, column;
    const struct type *types[2];
};

/* An operand, which is passed by its address if it is wider than that. */
static long long value_of(const struct type *type, uintptr_t handle) {
    int width = 1 << (type->info >> 1);
    if (width > 64)
        return *(const long long *)handle;
    return type->info & 1 ? (long long)(handle << (64 - width)) >> (64 - width) : (long long)handle;
}

#define HANDLER(name) void __ubsan_handle_##name##_abort
#define OVERFLOW(operation, symbol)                                                                \
    HANDLER(operation##_overflow)(const struct site *site, uintptr_t left, uintptr_t right) {      \
        const struct type *type = site->types[0];                                                  \
        undefined("signed integer overflow: %lld %s %lld does not fit in %s",                      \
                  value_of(type, left), symbol, value_of(type, right), type->name);                \
    }
OVERFLOW(add, "+")
OVERFLOW(sub, "-")
OVERFLOW(mul, "*")

HANDLER(negate_overflow)(const struct site *site, uintptr_t operand) {
    undefined("signed integer overflow: the negation of %lld does not fit in %s",
              value_of(site->types[0], operand), site->types[0]->name);
}

HANDLER(divrem_overflow)(const struct site *site, uintptr_t left, uintptr_t right) {
    if (value_of(site->types[0], right) == 0)
        undefined("division by zero");
    undefined("signed integer overflow: division of %lld by -1 does not fit in %s",
              value_of(site->types[0], left), site->types[0]->name);
}

HANDLER(shift_out_of_bounds)(const struct site *site, uintptr_t left, uintptr_t right) {
    const struct type *type = site->types[0];
    long long base = value_of(type, left), count = value_of(site->types[1], right);
    if (count < 0 || count >= 1 << (type->info >> 1))
        undefined("shift exponent %lld is out of range for %s", count, type->name);
    if (base < 0)
        undefined("left shift of negative value %lld", base);
    undefined("left shift of %lld by %lld places overflows %s", base, count, type->name);
}

HANDLER(out_of_bounds)(const struct site *site, uintptr_t index) {
    undefined("index %lld is out of bounds for %s", value_of(site->types[1], index),
              site->types[0]->name);
}

HANDLER(type_mismatch_v1)(const struct site *site, uintptr_t pointer) {
    undefined("use of a %s pointer to %s", pointer ? "misaligned" : "null", site->types[0]->name);
}

HANDLER(float_cast_overflow)(const struct site *site) {
    undefined("conversion of a %s that is outside the range of %s", site->types[0]->name,
              site->types[1]->name);
}

HANDLER(load_invalid_value)(const struct site *site) {
    undefined("load of a value that is not valid for %s", site->types[0]->name);
}

#define FINDING(handler, text) handler(void) { undefined(text); }
FINDING(HANDLER(pointer_overflow), "pointer arithmetic that overflows, or on a null pointer")
FINDING(HANDLER(vla_bound_not_positive), "the length of a variable-length array is not positive")
FINDING(HANDLER(invalid_builtin), "zero is passed to a builtin that is undefined for it")
FINDING(HANDLER(nonnull_arg), "a null pointer is passed where it is declared never to be null")
FINDING(HANDLER(nonnull_return_v1), "a null pointer is returned where it is declared never to be")
FINDING(HANDLER(alignment_assumption), "a pointer lacks the alignment that is assumed of it")
FINDING(void __ubsan_handle_builtin_unreachable, "execution reached an unreachable point")
FINDING(void __ubsan_handle_missing_return, "the function ended without returning a value")

static _Unwind_Reason_Code add_unwound_frame(struct _Unwind_Context *context, void *depth) {
    int is_exact;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
    add_frame(address - !is_exact);
    return ++*(int *)depth < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Finds the frames through libraries and signals, which keep no frame pointers. */
static void add_unwound_frames(void) {
    int depth = 0;
    _Unwind_Backtrace(add_unwound_frame, &depth);
    add_frame((uintptr_t)call.function);
}

/* AddressSanitizer has found a fault in a library call. It holds locks and the heap may be
 * corrupt, so the process ends. */
static void on_report(const char *report) {
    if (!call.is_running)
        return;
    char finding[64] = "memory error";
    while (*report && sscanf(report, "AddressSanitizer: %63[^(:0\n]", finding) != 1)
        report++;
    /* The words before the address go too. */
    size_t length = 0;
    while (finding[length] && !(finding[length] == ' ' && finding[length + 1] == 'o'))
        length++;
    snprintf(message, sizeof message, "%.*s, in a call of the C library", (int)length, finding);
    add_unwound_frames();
    put_ending(UNDEFINED, "undefined");
    die();
}

static struct sigaction earlier_actions[NSIG];

static uintptr_t stack_pointer(const ucontext_t *context) {
#if defined(__x86_64__)
    return context->uc_mcontext.gregs[REG_RSP];
#else
    return context->uc_mcontext.sp;
#endif
}

static void on_fault(int number, siginfo_t *fault, void *context) {
    const struct sigaction *earlier = &earlier_actions[number];
    if (!is_in_call()) {
        /* It is the other side's. Without a handler, the access is made again and is fatal. */
        if (earlier->sa_flags & SA_SIGINFO)
            earlier->sa_sigaction(number, fault, context);
        else
            sigaction(number, earlier, NULL);
        return;
    }
    uintptr_t stack = stack_pointer(context), address = (uintptr_t)fault->si_addr;
    if (address + STACK_REACH > stack && address < call.top) {
        snprintf(message, sizeof message, "the stack overflowed");
        put_ending(CRASH, "");
        die();
    }
    snprintf(message, sizeof message, "access to an invalid address");
    add_unwound_frames();
    call.bottom = stack - 256;
    abandon(UNDEFINED, "undefined");
}

static __attribute__((constructor)) void prepare(void) {
    static char signal_stack[SIGNAL_STACK];
    const char *descriptor = getenv("TWINFUZZ_LAST_WORDS");
    last_words = descriptor ? atoi(descriptor) : -1;
    /* The programs that the user's code starts are not to be sanitized. */
    unsetenv("LD_PRELOAD");
    void *library = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    real_longjmp = library ? dlsym(library, "_longjmp") : (void *)_longjmp;
    if (!reserve_lanes()) {
        perror("cannot reserve addresses for the arguments of a C function");
        _Exit(EXIT_FAULT);
    }
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    sigaction(SIGSEGV, &action, &earlier_actions[SIGSEGV]);
    sigaction(SIGBUS, &action, &earlier_actions[SIGBUS]);
}
