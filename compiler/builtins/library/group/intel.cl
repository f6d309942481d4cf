// cl_intel_subgroups. SPIR-V also uses the block functions for other sizes, and in local memory.

@for T in scalars
@vectors keep by
$T intel_sub_group_shuffle_xor($T x, uint by) { return sub_group_shuffle_xor(x, by); }
$T intel_sub_group_shuffle_down($T current, $T next, uint by) {
    uint id = get_sub_group_local_id() + by;
    $T inside = sub_group_shuffle(current, id), beyond = sub_group_shuffle(next, id);
    return id < get_max_sub_group_size() ? inside : beyond;
}
$T intel_sub_group_shuffle_up($T previous, $T current, uint by) {
    return intel_sub_group_shuffle_down(previous, current, get_max_sub_group_size() - by);
}

@for N in - 2 4 8 16
@for X,T in -:uint _ui:uint _uc:uchar _us:ushort _ul:ulong
@for S in global local
$T$N intel_sub_group_block_read$X$N(const $S $T *p) {
    p += get_sub_group_local_id();
    return ($T$N)($each(p[$i * get_max_sub_group_size()]));
}
void intel_sub_group_block_write$X$N($S $T *p, $T$N data) {
    p += get_sub_group_local_id();
    $join(;, p[$i * get_max_sub_group_size()] = data$c);
}

// Beyond the image's edge, a read repeats the nearest word and a write does nothing.

uint __block_word(__image image, int x, int y) {
    x = clamp(x + 4 * (int)get_sub_group_local_id(), 0, max(image->width * (int)image->pixel_bytes - 4, 0));
    return as_uint(vload4(0, __row(image, (int3)(0, clamp(y, 0, image->height - 1), 0)) + x));
}

void __set_block_word(__image image, int x, int y, uint word) {
    x += 4 * get_sub_group_local_id();
    if ((x >= 0) & (x <= image->width * (int)image->pixel_bytes - 4) & ((uint)y < (uint)image->height))
        vstore4(as_uchar4(word), 0, __row(image, (int3)(0, y, 0)) + x);
}

@needs __opencl_c_images
@for N in - 2 4 8
@for A in read_only read_write
uint$N intel_sub_group_block_read$N($A image2d_t image, int2 at) {
    return (uint$N)($each(__block_word(__IMAGE(image), at.x, at.y + $i)));
}

@needs __opencl_c_images
@for N in - 2 4 8
@for A in write_only read_write
void intel_sub_group_block_write$N($A image2d_t image, int2 at, uint$N data) {
    $join(;, __set_block_word(__IMAGE(image), at.x, at.y + $i, data$c));
}
