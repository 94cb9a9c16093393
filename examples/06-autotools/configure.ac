dnl autoreconf -i && ./configure NVCCFLAGS=-arch=sm_90 && make && ./sum
AC_INIT([sum], [1.0])
AM_INIT_AUTOMAKE([foreign -Wall])
AC_PROG_CC

AC_ARG_VAR([NVCC], [CUDA compiler command])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags @<:@default: -arch=native@:>@])
AC_CHECK_PROG([NVCC], [nvcc], [nvcc])
AS_IF([test -z "$NVCC"], [AC_MSG_ERROR([nvcc was not found. Put it on PATH, or set NVCC.])])
: "${NVCCFLAGS=-arch=native}"

PKG_CHECK_MODULES([CUDDEV], [libcuddev])
dnl The C compiler would refuse the -rdc=true of the first.
PKG_CHECK_MODULES([CUDDEV_HOST], [libcuddev-host])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
