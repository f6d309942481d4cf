// cl_intel_subgroups, with its forms for `char` and `short`. The block functions also take `ulong`, and local memory.

@for T in char uchar short ushort
$T intel_sub_group_broadcast($T x, uint id) { return sub_group_broadcast(x, id); }

@for T in char uchar short ushort
@for F in reduce scan_inclusive scan_exclusive
@for OP in add min max
$T intel_sub_group_${F}_$OP($T x) { return sub_group_${F}_$OP(x); }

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

// Beyond the image's edge, a read repeats the nearest element and a write does nothing.

@for T in uchar ushort uint
$T __block_$T(__image image, int x, int y) {
    int size = sizeof($T), last = image->width * (int)image->pixel_bytes - size;
    x = clamp(x + size * (int)get_sub_group_local_id(), 0, max(last, 0));
    $T element;
    __ir_copy(&element, __row(image, (int3)(0, clamp(y, 0, image->height - 1), 0)) + x, sizeof element);
    return element;
}
void __set_block_$T(__image image, int x, int y, $T element) {
    int size = sizeof($T), last = image->width * (int)image->pixel_bytes - size;
    x += size * get_sub_group_local_id();
    if ((x >= 0) & (x <= last) & ((uint)y < (uint)image->height))
        __ir_copy(__row(image, (int3)(0, y, 0)) + x, &element, sizeof element);
}

@needs __opencl_c_images
@for N in - 2 4 8 16
@for X,T in -:uint _ui:uint _uc:uchar _us:ushort
@for A in read_only read_write
$T$N intel_sub_group_block_read$X$N($A image2d_t image, int2 at) {
    return ($T$N)($each(__block_$T(__IMAGE(image), at.x, at.y + $i)));
}

@needs __opencl_c_images
@for N in - 2 4 8 16
@for X,T in -:uint _ui:uint _uc:uchar _us:ushort
@for A in write_only read_write
void intel_sub_group_block_write$X$N($A image2d_t image, int2 at, $T$N data) {
    $join(;, __set_block_$T(__IMAGE(image), at.x, at.y + $i, data$c));
}
