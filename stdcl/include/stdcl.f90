! STDCL for Fortran: the calls and constants of stdcl.h. Handles and pointers are c_ptr, and a string ends in
! c_null_char. The module has only declarations, so a program needs stdcl.mod and -lstdcl, and no object of this file.
module stdcl
    use, intrinsic :: iso_c_binding
    implicit none

    type(c_ptr), bind(c) :: stddev
    type(c_ptr), bind(c) :: stdcpu
    type(c_ptr), bind(c) :: stdgpu
    type(c_ptr), bind(c) :: stdacc
    type(c_ptr), bind(c) :: stdrpu
    type(c_ptr), bind(c) :: stdnpu
    integer(c_int), bind(c) :: oclerrno

    integer(c_int), parameter :: CL_EVENT_WAIT = 2**24
    integer(c_int), parameter :: CL_EVENT_NOWAIT = 2**25
    integer(c_int), parameter :: CL_EVENT_NORELEASE = 2**26
    integer(c_int), parameter :: CL_EVENT_RELEASE = 0
    integer(c_int), parameter :: CL_KERNEL_EVENT = 2**27
    integer(c_int), parameter :: CL_MEM_EVENT = 2**28
    integer(c_int), parameter :: CL_ALL_EVENT = CL_KERNEL_EVENT + CL_MEM_EVENT
    integer(c_int), parameter :: CLLD_NOW = 2**0
    integer(c_int), parameter :: CLLD_LAZY = 2**1
    integer(c_int), parameter :: CLLD_NOBUILD = 2**2
    integer(c_int), parameter :: CL_MEM_HOST = 2**16
    integer(c_int), parameter :: CL_MEM_DEVICE = 2**17
    integer(c_int), parameter :: CL_MEM_DETACHED = 2**18
    integer(c_int), parameter :: CL_MEM_CLBUF = 2**19
    integer(c_int), parameter :: CL_MEM_GLBUF = 2**20
    integer(c_int), parameter :: CL_MEM_GLTEX2D = 2**21
    integer(c_int), parameter :: CL_MEM_GLTEX3D = 2**22
    integer(c_int), parameter :: CL_MEM_GLRBUF = 2**23
    integer(c_int), parameter :: CL_MCTL_SET_IMAGE2D = 1
    integer(c_int), parameter :: CL_MCTL_SET_USRFLAGS = 2
    integer(c_int), parameter :: CL_MCTL_CLR_USRFLAGS = 3

    type, bind(c) :: clndrange_struct
        integer(c_size_t) :: dim
        integer(c_size_t) :: gtid_offset(4), gtid(4), ltid(4)
    end type

    interface
        integer(c_int) function stdcl_init() bind(c)
            import
        end function

        integer(c_int) function clgetndev(cp) bind(c)
            import
            type(c_ptr), value :: cp
        end function

        integer(c_int) function clflush(cp, devnum, flags) bind(c)
            import
            type(c_ptr), value :: cp
            integer(c_int), value :: devnum, flags
        end function

        type(c_ptr) function clwait(cp, devnum, flags) bind(c)
            import
            type(c_ptr), value :: cp
            integer(c_int), value :: devnum, flags
        end function

        type(c_ptr) function clopen(cp, filename, flags) bind(c)
            import
            type(c_ptr), value :: cp
            character(kind=c_char), intent(in) :: filename(*)
            integer(c_int), value :: flags
        end function

        type(c_ptr) function clsopen(cp, source, flags) bind(c)
            import
            type(c_ptr), value :: cp
            character(kind=c_char), intent(in) :: source(*)
            integer(c_int), value :: flags
        end function

        type(c_ptr) function clbuild(cp, handle, options, flags) bind(c)
            import
            type(c_ptr), value :: cp, handle
            character(kind=c_char), intent(in) :: options(*)
            integer(c_int), value :: flags
        end function

        type(c_ptr) function clsym(cp, handle, symbol, flags) bind(c)
            import
            type(c_ptr), value :: cp, handle
            character(kind=c_char), intent(in) :: symbol(*)
            integer(c_int), value :: flags
        end function

        integer(c_int) function clclose(cp, handle) bind(c)
            import
            type(c_ptr), value :: cp, handle
        end function

        integer(c_int) function clfree(ptr) bind(c)
            import
            type(c_ptr), value :: ptr
        end function

        integer(c_size_t) function clsizeofmem(ptr) bind(c)
            import
            type(c_ptr), value :: ptr
        end function

        integer(c_int) function clmctl(ptr, op, width, height, depth, format) bind(c, name='stdcl_fortran_mctl')
            import
            type(c_ptr), value :: ptr, format
            integer(c_int), value :: op, width, height, depth
        end function

        integer(c_int) function clmattach(cp, ptr) bind(c)
            import
            type(c_ptr), value :: cp, ptr
        end function

        integer(c_int) function clmdetach(ptr) bind(c)
            import
            type(c_ptr), value :: ptr
        end function

        type(c_ptr) function clmsync(cp, devnum, ptr, flags) bind(c)
            import
            type(c_ptr), value :: cp, ptr
            integer(c_int), value :: devnum, flags
        end function

        type(c_ptr) function clmcopy(cp, devnum, src, dst, flags) bind(c)
            import
            type(c_ptr), value :: cp, src, dst
            integer(c_int), value :: devnum, flags
        end function

        type(c_ptr) function clglmalloc(cp, object, target, miplevel, flags) bind(c)
            import
            type(c_ptr), value :: cp
            integer(c_int), value :: object, target, miplevel, flags
        end function

        type(c_ptr) function clglmsync(cp, devnum, ptr, flags) bind(c)
            import
            type(c_ptr), value :: cp, ptr
            integer(c_int), value :: devnum, flags
        end function

        type(clndrange_struct) function clndrange_init1d(o0, g0, l0) bind(c, name='stdcl_fortran_range1d')
            import
            integer(c_int), value :: o0, g0, l0
        end function

        type(clndrange_struct) function clndrange_init2d(o0, g0, l0, o1, g1, l1) bind(c, name='stdcl_fortran_range2d')
            import
            integer(c_int), value :: o0, g0, l0, o1, g1, l1
        end function

        type(clndrange_struct) function clndrange_init3d(o0, g0, l0, o1, g1, l1, o2, g2, l2) &
                bind(c, name='stdcl_fortran_range3d')
            import
            integer(c_int), value :: o0, g0, l0, o1, g1, l1, o2, g2, l2
        end function

        integer(c_int) function clarg_set_global(cp, krn, argnum, ptr) bind(c)
            import
            type(c_ptr), value :: cp, krn, ptr
            integer(c_int), value :: argnum
        end function

        type(c_ptr) function clfork(cp, devnum, krn, ndr, flags) bind(c)
            import
            type(c_ptr), value :: cp, krn, ndr
            integer(c_int), value :: devnum, flags
        end function
    end interface

    interface clmalloc
        type(c_ptr) function stdcl_fortran_malloc32(cp, size, flags) bind(c)
            import
            type(c_ptr), value :: cp
            integer(c_int32_t), value :: size
            integer(c_int), value :: flags
        end function

        type(c_ptr) function stdcl_fortran_malloc64(cp, size, flags) bind(c)
            import
            type(c_ptr), value :: cp
            integer(c_int64_t), value :: size
            integer(c_int), value :: flags
        end function
    end interface

    interface clmrealloc
        type(c_ptr) function stdcl_fortran_realloc32(cp, ptr, size, flags) bind(c)
            import
            type(c_ptr), value :: cp, ptr
            integer(c_int32_t), value :: size
            integer(c_int), value :: flags
        end function

        type(c_ptr) function stdcl_fortran_realloc64(cp, ptr, size, flags) bind(c)
            import
            type(c_ptr), value :: cp, ptr
            integer(c_int64_t), value :: size
            integer(c_int), value :: flags
        end function
    end interface

    interface clarg_set_local
        integer(c_int) function stdcl_fortran_local32(cp, krn, argnum, size) bind(c)
            import
            type(c_ptr), value :: cp, krn
            integer(c_int), value :: argnum
            integer(c_int32_t), value :: size
        end function

        integer(c_int) function stdcl_fortran_local64(cp, krn, argnum, size) bind(c)
            import
            type(c_ptr), value :: cp, krn
            integer(c_int), value :: argnum
            integer(c_int64_t), value :: size
        end function
    end interface

    interface clarg_set
        integer(c_int) function stdcl_fortran_set_int32(cp, krn, argnum, arg) bind(c)
            import
            type(c_ptr), value :: cp, krn
            integer(c_int), value :: argnum
            integer(c_int32_t), value :: arg
        end function

        integer(c_int) function stdcl_fortran_set_int64(cp, krn, argnum, arg) bind(c)
            import
            type(c_ptr), value :: cp, krn
            integer(c_int), value :: argnum
            integer(c_int64_t), value :: arg
        end function

        integer(c_int) function stdcl_fortran_set_float(cp, krn, argnum, arg) bind(c)
            import
            type(c_ptr), value :: cp, krn
            integer(c_int), value :: argnum
            real(c_float), value :: arg
        end function

        integer(c_int) function stdcl_fortran_set_double(cp, krn, argnum, arg) bind(c)
            import
            type(c_ptr), value :: cp, krn
            integer(c_int), value :: argnum
            real(c_double), value :: arg
        end function
    end interface
end module
