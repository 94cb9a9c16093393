# LIBCUDDEV_CHECK_SANITIZER(NAME, LIST)
# Sets NAME_CFLAGS and the conditional HAVE_NAME if programs built with -fsanitize=LIST run here.
AC_DEFUN([LIBCUDDEV_CHECK_SANITIZER],
[AC_SUBST([$1_CFLAGS], ['-fsanitize=$2 -fno-sanitize-recover=all'])
AC_CACHE_CHECK([whether -fsanitize=$2 works], [libcuddev_cv_$1],
    [libcuddev_saved_CFLAGS=$CFLAGS
     CFLAGS="$CFLAGS $$1_CFLAGS"
     AC_RUN_IFELSE([AC_LANG_PROGRAM], [libcuddev_cv_$1=yes], [libcuddev_cv_$1=no],
                   [libcuddev_cv_$1=no])
     CFLAGS=$libcuddev_saved_CFLAGS])
AM_CONDITIONAL([HAVE_$1], [test $libcuddev_cv_$1 = yes])
AS_IF([test $libcuddev_cv_$1 = no], [$1_CFLAGS=])
])
