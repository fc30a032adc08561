package status

import (
	"slices"
	"syscall"
)

var errnosByCode = [...][]syscall.Errno{
	OK: {0},
	InvalidArgument: {syscall.EINVAL, syscall.ENAMETOOLONG, syscall.E2BIG, syscall.EDESTADDRREQ, syscall.EDOM,
		syscall.EFAULT, syscall.EILSEQ, syscall.ENOPROTOOPT, syscall.ENOSTR, syscall.ENOTSOCK, syscall.ENOTTY,
		syscall.EPROTOTYPE, syscall.ESPIPE},
	DeadlineExceeded: {syscall.ETIMEDOUT, syscall.ETIME},
	NotFound:         {syscall.ENODEV, syscall.ENOENT, syscall.ENXIO, syscall.ESRCH},
	AlreadyExists:    {syscall.EEXIST, syscall.EADDRNOTAVAIL, syscall.EALREADY},
	PermissionDenied: {syscall.EPERM, syscall.EACCES, syscall.EROFS},
	FailedPrecondition: {syscall.ENOTEMPTY, syscall.EISDIR, syscall.ENOTDIR, syscall.EADDRINUSE, syscall.EBADF,
		syscall.EBUSY, syscall.ECHILD, syscall.EISCONN, syscall.ENOTBLK, syscall.ENOTCONN, syscall.EPIPE,
		syscall.ESHUTDOWN, syscall.ETXTBSY},
	ResourceExhausted: {syscall.ENOSPC, syscall.EDQUOT, syscall.EMFILE, syscall.EMLINK, syscall.ENFILE,
		syscall.ENOBUFS, syscall.ENODATA, syscall.ENOMEM, syscall.ENOSR, syscall.EUSERS},
	OutOfRange: {syscall.EFBIG, syscall.EOVERFLOW, syscall.ERANGE},
	Unimplemented: {syscall.ENOSYS, syscall.ENOTSUP, syscall.EAFNOSUPPORT, syscall.EPFNOSUPPORT,
		syscall.EPROTONOSUPPORT, syscall.ESOCKTNOSUPPORT, syscall.EXDEV},
	Unavailable: {syscall.EAGAIN, syscall.ECONNREFUSED, syscall.ECONNABORTED, syscall.ECONNRESET, syscall.EINTR,
		syscall.EHOSTDOWN, syscall.EHOSTUNREACH, syscall.ENETDOWN, syscall.ENETRESET, syscall.ENETUNREACH,
		syscall.ENOLCK, syscall.ENOLINK},
	Aborted:   {syscall.EDEADLK, syscall.ESTALE},
	Cancelled: {syscall.ECANCELED},
}

// CodeOfErrno returns the code that TensorFlow gives to an errno.
func CodeOfErrno(errno syscall.Errno) Code {
	for code, errnos := range errnosByCode {
		if slices.Contains(errnos, errno) {
			return Code(code)
		}
	}
	return Unknown
}
