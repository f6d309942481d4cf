// cl_khr_kernel_clock. All cores share one counter, so it serves every scope.

ulong __clock(void) {
    __attribute__((native)) ulong epicl_clock(void);
    return epicl_clock();
}

@needs cl_khr_kernel_clock
@for SCOPE in device work_group sub_group
ulong clock_read_$SCOPE(void) { return __clock(); }
uint2 clock_read_hilo_$SCOPE(void) { return as_uint2(__clock()); }

@needs cl_khr_kernel_clock
ulong __builtin_readcyclecounter(void) { return __clock(); }
