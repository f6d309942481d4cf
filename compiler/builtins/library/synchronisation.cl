// Barriers and fences. A work-group runs on one thread or core, so local memory never needs a fence. On the CPU
// global memory needs none within the group either; Epiphany's posted writes can be overtaken by the core's own reads.

void __fence(cl_mem_fence_flags flags, memory_scope scope) {
    bool beyond_group = scope == memory_scope_device || scope == memory_scope_all_devices;
    if ((flags & (CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE)) && (beyond_group || __EPICL_EPIPHANY__))
        __ir_fence();
}

void barrier(cl_mem_fence_flags flags) {
#if __EPICL_EPIPHANY__
    __fence(flags, memory_scope_work_group);
#endif
    __ir_annotate_barrier(flags, memory_scope_work_group);
    __ir_barrier();
}

// OpenCL C 1.x has no scopes, and its programs use these to talk between groups.
@for F in mem_fence read_mem_fence write_mem_fence
void $F(cl_mem_fence_flags flags) {
    __ir_annotate_fence(flags, memory_order_acq_rel, memory_scope_device);
    __fence(flags, memory_scope_device);
}

void sub_group_barrier(cl_mem_fence_flags flags) {
    __fence(flags, memory_scope_sub_group);
    __ir_annotate_sub_group_barrier(flags, memory_scope_sub_group);
    __ir_sub_group_barrier();
}

@since 200
void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }
void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    __fence(flags, scope);
    __ir_annotate_barrier(flags, scope);
    __ir_barrier();
}
void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    __fence(flags, scope);
    __ir_annotate_sub_group_barrier(flags, scope);
    __ir_sub_group_barrier();
}
void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    __ir_annotate_fence(flags, order, scope);
    if (order != memory_order_relaxed)
        __fence(flags, scope);
}
cl_mem_fence_flags get_fence(const generic void *p) {
    return __ir_in_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
