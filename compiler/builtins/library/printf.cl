// Appends one record to the buffer that `epicl_abi::printf` describes. The host does the formatting.

// With the NUL. A null pointer counts as an empty string.
uint __string_bytes(constant char *text) {
    uint length = 0;
    while (text && text[length])
        length++;
    return length + 1;
}

global uchar *__put_string(global uchar *to, constant char *text) {
    while (text && *text)
        *to++ = *text++;
    *to = 0;
    return to + 1;
}

// Each item is two words: its bits, then its kind.
__attribute__((noinline)) int __printf(constant char *format, private ulong *items, uint count) {
    uint bytes = __PRINTF_RECORD_HEAD_BYTES + __string_bytes(format) + __PRINTF_ITEM_BYTES * count;
    for (uint i = 0; i < count; i++) {
        if (items[2 * i + 1] == __PRINTF_STRING)
            bytes += __string_bytes((constant char *)(size_t)items[2 * i]);
    }
    bytes = (bytes + 3) & ~3u;

    global uint *header = (global uint *)__ir_printf_buffer();
    uint capacity = header[1];
    // Once the buffer is full nothing more is claimed, so the count cannot wrap.
    if (__ir_atomic_load(header) >= capacity)
        return -1;
    uint start = __ir_atomic_add(header, bytes);
    if (start + 4 > capacity)
        return -1;
    bool fits = bytes <= capacity - start;
    header[start / 4] = fits ? bytes : 0;
    if (!fits)
        return -1;

    global uchar *to = (global uchar *)header + start + 4;
    *to = sizeof(size_t);
    to = __put_string(to + 1, format);
    for (uint i = 0; i < count; i++) {
        *to++ = items[2 * i + 1];
        for (uint byte = 0; byte < 8; byte++)
            *to++ = ((private uchar *)&items[2 * i])[byte];
        if (items[2 * i + 1] == __PRINTF_STRING)
            to = __put_string(to, (constant char *)(size_t)items[2 * i]);
    }
    return 0;
}
