/* The memory that a call gets.
 *
 * Each buffer has a lane of its own: a large range of addresses in which only the buffer can be
 * touched. On the heap, an index that is far out of bounds could land in another allocation. */

enum { LANES = 8, REDZONE = 64, PAGE = 1 << 16 };
/* The fill of memory for results. A second call gets its complement. */
enum { BLANK = 0xaa };
/* The least number of items that a result has room for, and how many it gets for each byte of the
 * input. The first is odd, so that no other number in the code is taken for it. */
enum { LEAST_ROOM = 65521, ROOM_PER_BYTE = 16 };
static const size_t LANE_SIZE = (size_t)1 << 35;

struct lane {
    unsigned char *start;
    /* The bytes that are mapped, and those among them that are handed out. */
    size_t open, used;
};

/* Later buffers share the last of `lanes`. */
static struct lane lanes[LANES], value_lane, room_lane;
static size_t buffer_count;
static int result_fill = BLANK;
static bool may_be_unwritten;

/* The buffer for a text or list that the function writes. */
static struct {
    unsigned char *start;
    size_t capacity, input_length;
    /* The function compared its capacity with a number that is about as large, or larger. */
    bool was_short;
} room;

static bool reserve_lanes(void) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    unsigned char *all = mmap(NULL, (LANES + 3) * LANE_SIZE, PROT_NONE, flags, -1, 0);
    if (all == MAP_FAILED)
        return false;
    all += -(uintptr_t)all % PAGE;
    for (size_t at = 0; at < LANES; at++)
        lanes[at].start = all + (at + 1) * LANE_SIZE;
    room_lane.start = all + (LANES + 1) * LANE_SIZE;
    value_lane.start = all + (LANES + 2) * LANE_SIZE;
    return true;
}

static size_t rounded_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

static void *take(struct lane *lane, size_t size) {
    size_t offset = rounded_up(lane->used, REDZONE) + REDZONE;
    lane->used = offset + size;
    if (lane->used + REDZONE > lane->open) {
        size_t more = rounded_up(lane->used + REDZONE, PAGE) - lane->open;
        if (lane->used > LANE_SIZE / 2 ||
            mprotect(lane->start + lane->open, more, PROT_READ | PROT_WRITE) != 0) {
            lane->used = 0;
            abandon(TOO_LARGE, NULL);
        }
        if (lane != &value_lane)
            __asan_poison_memory_region(lane->start + lane->open, more);
        if (lane == &room_lane)
            fill(lane->start + lane->open, BLANK, more);
        lane->open += more;
    }
    if (lane != &value_lane)
        __asan_unpoison_memory_region(lane->start + offset, size);
    return lane->start + offset;
}

static void release(struct lane *lane) {
    if (lane->used)
        __asan_poison_memory_region(lane->start, rounded_up(lane->used, REDZONE));
    lane->used = 0;
}

static bool is_filled(const unsigned char *start, size_t size, int byte) {
    unsigned char others = 0;
    for (size_t at = 0; at < size; at++)
        others |= start[at] ^ byte;
    return !others;
}

/* Makes the room blank again, as far as it was written. All of it would take too long. */
static void wipe_room(void) {
    enum { STEP = 256 };
    for (size_t at = 0; at < room_lane.used; at += STEP) {
        if (is_filled(room_lane.start + at, STEP, BLANK))
            break;
        fill(room_lane.start + at, BLANK, STEP);
    }
}

static void release_all(void) {
    for (size_t at = 0; at < LEAST(buffer_count, LANES); at++)
        release(&lanes[at]);
    wipe_room();
    release(&room_lane);
    buffer_count = value_lane.used = room.capacity = 0;
    room.was_short = may_be_unwritten = false;
}

void *twinfuzz_value(size_t size) {
    void *start = take(&value_lane, size);
    fill(start, 0, size);
    return start;
}

void *twinfuzz_buffer(size_t size) {
    struct lane *lane = &lanes[LEAST(buffer_count, LANES - 1)];
    buffer_count++;
    void *start = take(lane, size);
    fill(start, 0, size);
    return start;
}

void *twinfuzz_result(size_t size) {
    void *start = twinfuzz_buffer(size);
    fill(start, result_fill, size);
    return start;
}

void twinfuzz_check_written(const volatile void *start, size_t size) {
    may_be_unwritten |= is_filled((const void *)start, size, result_fill);
}

void *twinfuzz_room(size_t item_size, size_t most) {
    room.capacity = LEAST(most, LEAST_ROOM + ROOM_PER_BYTE * room.input_length);
    room.start = take(&room_lane, room.capacity * item_size);
    return room.start;
}

size_t twinfuzz_capacity(void) {
    return room.capacity;
}

static inline void watch_capacity(uint64_t left, uint64_t right) {
    enum { SLACK = 8 };
    uint64_t smaller = LEAST(left, right);
    if (room.capacity && smaller <= room.capacity && smaller + SLACK >= room.capacity)
        room.was_short = true;
}

/* A result that lacked room is our limit, and no answer of the function. */
static _Noreturn void lack_room(void) {
    snprintf(message, sizeof message, "the result does not fit in %zu items", room.capacity);
    abandon(TOO_LARGE, NULL);
}

size_t twinfuzz_fitting(size_t length) {
    if (length >= room.capacity || (room.was_short && length == 0))
        lack_room();
    return length;
}

void twinfuzz_store(const volatile void *to, size_t size, long long number) {
    copy((void *)to, &number, size);
}

void twinfuzz_point(const volatile void *pointer, void *target) {
    __builtin_memcpy((void *)pointer, &target, sizeof target);
}
