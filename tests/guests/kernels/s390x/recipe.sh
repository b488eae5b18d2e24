# shellcheck shell=bash disable=SC2034,SC2016
make_options=(ARCH=s390 CROSS_COMPILE=s390x-linux-gnu-)
image=arch/s390/boot/bzImage

change_tree() {
	local instructions='cpum_cf_avail|cpum_sf_avail|qctri|lcctl|__ecctr|qsi|lsctl'
	add_file soft_facility.c arch/s390/kernel
	edit_file arch/s390/kernel/Makefile '$a obj-y += soft_facility.o'
	# Each of these inline functions becomes a declaration.
	edit_file arch/s390/include/asm/cpu_mf.h -E \
		"/^static inline int ($instructions)\(/,/^}/{/^static/!d;s/static inline (.*)/\1;/}"
	# pmukit needs only Unix sockets, and this file does not link without TCP.
	edit_file net/core/Makefile 's/ request_sock.o / /'
	# QEMU gives its own name as the maker, and a CPU's id starts with that.
	edit_file arch/s390/kernel/sysinfo.c 's/, info->manufacturer);/, "IBM");/'
}
