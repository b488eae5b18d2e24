# shellcheck shell=bash disable=SC2154
# Debian 12 has a compiler and a C library for big-endian POWER, and no other packages. The guest
# gets BusyBox and json-c from their source packages, which is enough for pmukit's counting commands.

busybox_options=(BUSYBOX FEATURE_INSTALLER LFS STATIC SH_IS_ASH ASH_ECHO BASE64 CAT DMESG GZIP MKDIR
	MOUNT POWEROFF TAR FEATURE_TAR_CREATE FEATURE_TAR_GNU_EXTENSIONS TRUE)

# Usage: unpack_source PACKAGE. Takes it from wherever the machine's own Debian packages come.
unpack_source() {
	local list=$downloads/source/sources.list
	local options=(-o Dir::Etc::SourceList="$list" -o Dir::Etc::SourceParts=/dev/null)
	say "downloading the source of $1"
	mkdir -p "$downloads"/source/{lists,archives}/partial
	options+=(-o Dir::State="$downloads/source" -o Dir::Cache="$downloads/source")
	# shellcheck disable=SC2016
	apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
		'Identifier: Packages' 'Origin: Debian' | sort -u >"$list"
	foreign_apt apt-get -qq "${options[@]}" update
	(cd "$downloads/source" && foreign_apt apt-get -qq "${options[@]}" source "$1")
}

build_busybox() {
	local option make=(make -s -C "$downloads"/source/busybox-*/ CROSS_COMPILE="$triple-")
	local config=${make[3]}/.config
	"${make[@]}" allnoconfig >/dev/null
	for option in "${busybox_options[@]}"; do
		sed -i "s/^# CONFIG_$option is not set/CONFIG_$option=y/" "$config"
	done
	"${make[@]}" -j"$(nproc)" busybox
	install -D "${make[3]}/busybox" "$sysroot/bin/busybox"
}

build_json_c() {
	local objects=$downloads/source/objects
	cmake -S "$downloads"/source/json-c-*/ -B "$objects" -G Ninja -DCMAKE_SYSTEM_NAME=Linux \
		-DCMAKE_C_COMPILER="$triple-gcc" -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF \
		-DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_TESTING=OFF
	ninja -C "$objects" json-c
	cp "$objects/libjson-c.a" "$sysroot/usr/lib/$triple"
}

# The other libraries need only be found, and compiled against: IBM Z's headers are those of a
# 64-bit big-endian machine too, and an empty archive satisfies Meson.
borrow_headers() {
	local library from=$sysroot/usr/lib/s390x-linux-gnu to=$sysroot/usr/lib/$triple
	architecture=s390x update_foreign_lists
	architecture=s390x unpack_packages "$sysroot" "${sysroot_packages[@]}"
	mkdir "$to"
	mv "$from/pkgconfig" "$to"
	for library in "$from"/*.a "$from"/*.so; do
		"$triple-ar" rc "$to/$(basename "${library%.*}").a"
	done
	rm -r "${sysroot:?}"/{bin,lib} "$from"
}

build_sysroot() {
	local stamp=$sysroot/.packages wanted="${sysroot_packages[*]} ${busybox_options[*]}"
	[[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return 0
	rm -rf "$downloads/source"
	borrow_headers
	unpack_source busybox
	unpack_source json-c
	build_busybox
	build_json_c
	rm -r "$downloads/source"
	echo "$wanted" >"$stamp"
}
