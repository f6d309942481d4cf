// Work-item functions.

uint get_work_dim(void) { return __ir_work_dim(); }

@for Q,BEYOND in global_id:0 local_id:0 group_id:0 global_offset:0
@ global_size : 1
@ local_size : 1
@ enqueued_local_size : 1
@ num_groups : 1
size_t get_$Q(uint d) { return d == 0 ? __ir_$Q(0) : d == 1 ? __ir_$Q(1) : d == 2 ? __ir_$Q(2) : $BEYOND; }

size_t __local_linear_id(void) {
    return (__ir_local_id(2) * __ir_local_size(1) + __ir_local_id(1)) * __ir_local_size(0) + __ir_local_id(0);
}

uint __group_items(void) { return (uint)__ir_local_size(0) * (uint)__ir_local_size(1) * (uint)__ir_local_size(2); }

bool __is_first_item(void) { return ((uint)__ir_local_id(0) | (uint)__ir_local_id(1) | (uint)__ir_local_id(2)) == 0; }

@since 200
size_t get_local_linear_id(void) { return __local_linear_id(); }
size_t get_global_linear_id(void) {
    size_t x = __ir_global_id(0) - __ir_global_offset(0);
    size_t y = __ir_global_id(1) - __ir_global_offset(1);
    size_t z = __ir_global_id(2) - __ir_global_offset(2);
    return (z * __ir_global_size(1) + y) * __ir_global_size(0) + x;
}
