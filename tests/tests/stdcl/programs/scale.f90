program main
    use iso_c_binding
    use stdcl
    implicit none
    type(c_ptr) :: handle, kernel, memory, event
    type(clndrange_struct), target :: range
    real(c_float), pointer :: numbers(:)
    integer :: i

    handle = clopen(stdgpu, "kernels.cl" // c_null_char, CLLD_NOW)
    kernel = clsym(stdgpu, handle, "scale" // c_null_char, 0)
    memory = clmalloc(stdgpu, 64, 0)
    memory = clmrealloc(stdgpu, memory, 128_c_int64_t, 0)
    call c_f_pointer(memory, numbers, [32])
    numbers = [(real(i), i = 1, 32)]
    range = clndrange_init1d(0, 32, 8)
    event = clmsync(stdgpu, 0, memory, CL_MEM_DEVICE + CL_EVENT_NOWAIT)
    i = clarg_set(stdgpu, kernel, 0, 31) + clarg_set(stdgpu, kernel, 1, 3.0) + clarg_set_global(stdgpu, kernel, 2, memory)
    event = clfork(stdgpu, 0, kernel, c_loc(range), CL_EVENT_NOWAIT)
    event = clmsync(stdgpu, 0, memory, CL_MEM_HOST + CL_EVENT_NOWAIT)
    event = clwait(stdgpu, 0, CL_ALL_EVENT)
    if (i /= 0 .or. any(nint(numbers(30:32)) /= [90, 93, 32])) error stop 1
    if (clfree(memory) /= 0) error stop 2
end program
