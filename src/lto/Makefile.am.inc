# Link-time optimisation, for the run-time linker and the command.

src_libreaders_la_SOURCES += \
	src/objects/cubin-withdraw.c src/objects/cubin-withdraw.h src/objects/module-ir.c \
	src/objects/module-ir.h src/objects/ptx-digest.c src/objects/ptx-statements.c \
	src/objects/ptx-statements.h src/resolve/deferral.c src/resolve/deferral.h
src_libreaders_la_SOURCES += \
	src/lto/approximations.c src/lto/approximations.h src/lto/escape.c src/lto/escape.h \
	src/lto/literals.c src/lto/literals.h \
	src/lto/cut.c src/lto/cut.h src/lto/extent.c src/lto/extent.h src/lto/inputs.c src/lto/inputs.h \
	src/lto/kept-call.h src/lto/lto.c src/lto/lto.h src/lto/model.h src/lto/modules.c \
	src/lto/modules.h src/lto/namesakes.c src/lto/namesakes.h src/lto/nvjitlink-find.c \
	src/lto/nvjitlink.c src/lto/nvjitlink.h src/lto/options.c src/lto/options.h src/lto/ptxas.c \
	src/lto/ptxas.h src/lto/snapshot.c src/lto/snapshot.h src/lto/state.c src/lto/state.h \
	src/lto/tools.c src/lto/tools.h src/lto/units.c src/lto/units.h
src_libreaders_la_LIBADD += -ldl -lpthread
