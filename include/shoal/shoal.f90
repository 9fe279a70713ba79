! The batch operations of shoal.h for Fortran 2018. Compile this file with your program: module files differ by compiler.
module shoal
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: shoal_success = 0
  integer(c_int32_t), parameter :: shoal_float = 1, shoal_double = 2, shoal_complex_float = 3, shoal_complex_double = 4
  integer(c_int32_t), parameter :: shoal_row_order = 1, shoal_column_order = 2
  integer(c_int32_t), parameter :: shoal_op_none = 0, shoal_op_transpose = 1, shoal_op_conjugate_transpose = 2
  integer(c_int32_t), parameter :: shoal_precision_single = 1, shoal_precision_double = 2
  integer(c_int32_t), parameter :: shoal_triangle_lower = 1, shoal_triangle_upper = 2

  type, bind(c) :: shoal_matrices
    integer(c_int32_t) :: type, order = shoal_column_order
    type(c_ptr) :: data = c_null_ptr, pointers = c_null_ptr
    integer(c_int64_t) :: rows, cols, count, ld, stride, offset = 0
  end type

  type, bind(c) :: shoal_vectors
    type(c_ptr) :: data
    integer(c_int64_t) :: size, count, stride
  end type

  type, bind(c) :: shoal_report
    type(c_ptr) :: info
    type(c_ptr) :: sign = c_null_ptr, logabsdet = c_null_ptr, rcond = c_null_ptr
    type(c_ptr) :: residual = c_null_ptr, orthogonality = c_null_ptr
  end type

  type, bind(c) :: shoal_options
    integer(c_int32_t) :: op = 0, op_b = 0, precision = 0, triangle = 0
    real(c_double) :: threshold = 0
  end type

  interface
    integer(c_int) function shoal_create_cpu(threads, context) bind(c)
      import
      integer(c_int32_t), value :: threads
      type(c_ptr), intent(out) :: context
    end function

    integer(c_int) function shoal_create_gpu(ordinal, stream, context) bind(c)
      import
      integer(c_int32_t), value :: ordinal
      type(c_ptr), value :: stream
      type(c_ptr), intent(out) :: context
    end function

    subroutine shoal_destroy(context) bind(c)
      import
      type(c_ptr), value :: context
    end subroutine

    integer(c_int32_t) function shoal_gpu_count() bind(c)
      import
    end function

    integer(c_int) function shoal_set_stream(context, stream) bind(c)
      import
      type(c_ptr), value :: context, stream
    end function

    integer(c_int) function shoal_set_workspace_limit(context, bytes) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: bytes
    end function

    integer(c_int) function shoal_synchronize(context) bind(c)
      import
      type(c_ptr), value :: context
    end function

    integer(c_int) function shoal_allocate(context, bytes, memory) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: bytes
      type(c_ptr), intent(out) :: memory
    end function

    integer(c_int) function shoal_free(context, memory) bind(c)
      import
      type(c_ptr), value :: context, memory
    end function

    integer(c_int) function shoal_copy(context, from, bytes, to) bind(c)
      import
      type(c_ptr), value :: context, from, to
      integer(c_int64_t), value :: bytes
    end function

    integer(c_int) function shoal_inverse(context, a, x, report, options) bind(c)
      import
      type(c_ptr), value :: context
      type(shoal_matrices), intent(in) :: a, x
      type(shoal_report), intent(in) :: report
      type(shoal_options), intent(in), optional :: options
    end function

    integer(c_int) function shoal_getrf(context, a, lu, pivots, report, options) bind(c)
      import
      type(c_ptr), value :: context
      type(shoal_matrices), intent(in) :: a, lu
      type(shoal_vectors), intent(in) :: pivots
      type(shoal_report), intent(in) :: report
      type(shoal_options), intent(in), optional :: options
    end function

    integer(c_int) function shoal_getrs(context, lu, pivots, b, x, report, options) bind(c)
      import
      type(c_ptr), value :: context
      type(shoal_matrices), intent(in) :: lu, b, x
      type(shoal_vectors), intent(in) :: pivots
      type(shoal_report), intent(in) :: report
      type(shoal_options), intent(in), optional :: options
    end function

    integer(c_int) function shoal_solve(context, a, b, x, report, options) bind(c)
      import
      type(c_ptr), value :: context
      type(shoal_matrices), intent(in) :: a, b, x
      type(shoal_report), intent(in) :: report
      type(shoal_options), intent(in), optional :: options
    end function

    integer(c_int) function shoal_gemm(context, alpha, a, b, beta, c, info, options) bind(c)
      import
      type(c_ptr), value :: context, alpha, beta, info
      type(shoal_matrices), intent(in) :: a, b, c
      type(shoal_options), intent(in), optional :: options
    end function

    integer(c_int) function shoal_eigh(context, a, w, z, report, options) bind(c)
      import
      type(c_ptr), value :: context
      type(shoal_matrices), intent(in) :: a, z
      type(shoal_vectors), intent(in) :: w
      type(shoal_report), intent(in) :: report
      type(shoal_options), intent(in), optional :: options
    end function

    integer(c_int) function shoal_eigvalsh(context, a, w, report, options) bind(c)
      import
      type(c_ptr), value :: context
      type(shoal_matrices), intent(in) :: a
      type(shoal_vectors), intent(in) :: w
      type(shoal_report), intent(in) :: report
      type(shoal_options), intent(in), optional :: options
    end function

    integer(c_int) function shoal_compare(context, ours, theirs, tolerance, deviation, info) bind(c)
      import
      type(c_ptr), value :: context, deviation, info
      type(shoal_matrices), intent(in) :: ours, theirs
      real(c_double), value :: tolerance
    end function
  end interface

  procedure(shoal_eigh), bind(c) :: shoal_eigcheck

contains

  ! The matrices of a contiguous array of this shape: (rows, cols, count).
  type(shoal_matrices) function shoal_batch(type, data, extents)
    integer(c_int32_t), intent(in) :: type
    type(c_ptr), intent(in) :: data
    integer, intent(in) :: extents(3)
    shoal_batch = shoal_matrices(type=type, data=data, rows=extents(1), cols=extents(2), count=extents(3), &
                                 ld=extents(1), stride=int(extents(1), c_int64_t)*extents(2))
  end function

  ! The text of shoal_last_error.
  function shoal_error_text() result(text)
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    interface
      type(c_ptr) function shoal_last_error() bind(c)
        import
      end function
      integer(c_size_t) function strlen(string) bind(c)
        import
        type(c_ptr), value :: string
      end function
    end interface
    call c_f_pointer(shoal_last_error(), letters, [strlen(shoal_last_error())])
    text = transfer(letters, repeat(' ', size(letters)))
  end function

end module
