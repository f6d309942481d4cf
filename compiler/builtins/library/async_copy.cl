// Asynchronous copies. The group's first work-item makes the whole copy, by DMA on Epiphany, and waiting is a barrier.
// So events carry nothing, except in a checked kernel.

// Strides count elements.
@for TO,FROM in local:global global:local
void __copy_elements($TO uchar *to, const $FROM uchar *from, size_t bytes, size_t count, size_t to_stride,
                     size_t from_stride) {
    count = __ir_annotate_transfer(to, from, bytes, to_stride, from_stride, count);
#if __EPICL_EPIPHANY__
    __attribute__((native)) void epicl_dma_copy(generic void *, const generic void *, uint, uint, uint, uint);
    epicl_dma_copy(to, from, bytes, count, to_stride, from_stride);
#else
    if (to_stride == 1 && from_stride == 1) {
        __ir_copy(to, from, bytes * count);
    } else {
        for (size_t i = 0; i < count; i++)
            __ir_copy(to + i * to_stride * bytes, from + i * from_stride * bytes, bytes);
    }
#endif
}

@for TO,FROM,STRIDES in local:global:1,stride global:local:stride,1
@for T in scalars
@for N in widths
event_t async_work_group_strided_copy($TO $T$N *to, const $FROM $T$N *from, size_t count, size_t stride, event_t e) {
    e = __ir_annotate_async_copy(to, from, sizeof($T$N), count, $STRIDES, e);
    if (__is_first_item())
        __copy_elements(($TO uchar *)to, (const $FROM uchar *)from, sizeof($T$N), count, $STRIDES);
    return e;
}
event_t async_work_group_copy($TO $T$N *to, const $FROM $T$N *from, size_t count, event_t e) {
    e = __ir_annotate_async_copy(to, from, sizeof($T$N), count, 1, 1, e);
    if (__is_first_item())
        __copy_elements(($TO uchar *)to, (const $FROM uchar *)from, sizeof($T$N), count, 1, 1);
    return e;
}

// cl_khr_extended_async_copies
@for TO,FROM in local:global global:local
event_t async_work_group_copy_3D3D($TO void *to, size_t to_offset, const $FROM void *from, size_t from_offset,
                                   size_t bytes, size_t per_line, size_t lines, size_t planes, size_t from_line,
                                   size_t from_plane, size_t to_line, size_t to_plane, event_t e) {
    e = __ir_annotate_async_copy(($TO uchar *)to + to_offset * bytes, (const $FROM uchar *)from + from_offset * bytes,
                                 bytes * per_line, lines * planes, to_line + to_plane, from_line + from_plane, e);
    if (!__is_first_item())
        return e;
    for (size_t z = 0; z < planes; z++) {
        for (size_t y = 0; y < lines; y++) {
            size_t target = (to_offset + z * to_plane + y * to_line) * bytes;
            size_t source = (from_offset + z * from_plane + y * from_line) * bytes;
            __copy_elements(($TO uchar *)to + target, (const $FROM uchar *)from + source, 1, per_line * bytes, 1, 1);
        }
    }
    return e;
}
event_t async_work_group_copy_2D2D($TO void *to, size_t to_offset, const $FROM void *from, size_t from_offset,
                                   size_t bytes, size_t per_line, size_t lines, size_t from_line, size_t to_line,
                                   event_t e) {
    return async_work_group_copy_3D3D(to, to_offset, from, from_offset, bytes, per_line, lines, 1, from_line, 0,
                                      to_line, 0, e);
}

@for S in private generic
void wait_group_events(int count, $S event_t *events) {
#if __EPICL_EPIPHANY__
    __attribute__((native)) void epicl_dma_wait(void);
    if (__is_first_item())
        epicl_dma_wait();
#endif
    __ir_annotate_wait_events(count, events);
    __ir_barrier();
}

// A hint that neither device needs: the CPU prefetches by itself, and Epiphany has no cache.
@for T in scalars
@for N in widths
void prefetch(const global $T$N *p, size_t count) {}
