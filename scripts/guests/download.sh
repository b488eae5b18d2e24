# shellcheck shell=bash disable=SC2154
# Unpacks Debian's packages for another architecture into the cache, leaving the system's apt alone.
# The functions work on the guest that $architecture names.

foreign_apt() {
	local state=$downloads/apt
	"$1" -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
		-o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state" \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none "${@:2}"
}

update_foreign_lists() {
	[[ -v foreign_lists_updated ]] && return 0
	mkdir -p "$downloads"/apt/{lists,archives}/partial
	# A source that lacks this architecture fails the update, though the others have all we need.
	foreign_apt apt-get -qq update || true
	foreign_lists_updated=yes
}

# Usage: unpack_packages FOLDER PACKAGE...
unpack_packages() {
	local folder=$1 file
	shift
	say "downloading $* for $architecture"
	rm -rf "$folder" "$downloads/debs"
	mkdir -p "$folder" "$downloads/debs"
	(cd "$downloads/debs" && foreign_apt apt-get -qq download "$@")
	for file in "$downloads"/debs/*.deb; do
		dpkg-deb --fsys-tarfile "$file" |
			tar -x -C "$folder" --exclude=./lib/modules --exclude=./usr/lib/modules --exclude='*.dtb'
	done
	rm -r "$downloads/debs"
}

download_kernel() {
	local package
	[[ -f $downloads/kernel ]] && return 0
	update_foreign_lists
	package=$(foreign_apt apt-cache pkgnames linux-image- |
		grep -Ex "linux-image-[0-9.]+(-[0-9]+|\+deb[0-9]+)-${kernel_flavours[$architecture]}" |
		sort -V | tail -n 1) || {
		say "this machine's apt sources offer no kernel for $architecture"
		return 1
	}
	unpack_packages "$downloads/image" "$package"
	mv "$downloads"/image/boot/vmlinu* "$downloads/kernel"
	rm -r "$downloads/image"
}

download_sysroot() {
	local link stamp=$sysroot/.packages
	[[ -f $stamp && $(<"$stamp") == "${sysroot_packages[*]}" ]] && return 0
	update_foreign_lists
	unpack_packages "$sysroot" "${sysroot_packages[@]}"
	# An absolute link would lead out of the sysroot.
	find "$sysroot" -lname '/*' | while read -r link; do
		ln -sfnr "$sysroot$(readlink "$link")" "$link"
	done
	echo "${sysroot_packages[*]}" >"$stamp"
}
