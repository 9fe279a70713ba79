! Eigenpairs of two symmetric matrices, on the CPU.
program eigh
  use shoal
  implicit none
  real(c_double), target :: a(2, 2, 2), z(2, 2, 2), w(2, 2), residual(2)
  integer(c_int32_t), target :: info(2)
  type(c_ptr) :: context

  a(:, :, 1) = reshape([2, 1, 1, 2], [2, 2])
  a(:, :, 2) = reshape([5, 0, 0, -4], [2, 2])

  call require(shoal_create_cpu(0, context))
  call require(shoal_eigh(context, shoal_batch(shoal_double, c_loc(a), shape(a)), &
                          shoal_vectors(c_loc(w), size=2, count=2, stride=2), &
                          shoal_batch(shoal_double, c_loc(z), shape(z)), &
                          shoal_report(c_loc(info), residual=c_loc(residual))))
  call shoal_destroy(context)

  print '(a, 4f6.2)', 'eigenvalues:', w
  if (any(info /= 0) .or. any(abs(w - reshape([1, 3, -4, 5], [2, 2])) > 1d-14)) error stop 'wrong eigenvalues'

contains

  subroutine require(status)
    integer(c_int), intent(in) :: status
    if (status /= shoal_success) error stop shoal_error_text()
  end subroutine

end program
