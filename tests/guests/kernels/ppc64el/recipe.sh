# shellcheck shell=bash disable=SC2034,SC2016
make_options=(ARCH=powerpc CROSS_COMPILE=powerpc64le-linux-gnu-)
image=vmlinux

change_tree() {
	add_file soft_pmu.c arch/powerpc/perf
	add_file soft_pmu.h arch/powerpc/perf
	edit_file arch/powerpc/perf/Makefile -e '$a obj-y += soft_pmu.o' \
		-e '$a CFLAGS_core-book3s.o += -include $(src)/soft_pmu.h' \
		-e '$a CFLAGS_isa207-common.o += -include $(src)/soft_pmu.h'
	# pmukit needs only Unix sockets, and this file does not link without TCP.
	edit_file net/core/Makefile 's/ request_sock.o / /'
}
