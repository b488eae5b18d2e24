#!/usr/bin/env bash
# Rebuilds the seeds of elf_image.c. It needs gcc, clang, lld, mold, and gcc for arm64 and IBM Z.
set -euo pipefail
seeds=$(dirname "$(realpath "$0")")/../data/fuzz/elf_image
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
mkdir -p "$seeds"
cd "$folder"

cat >a.c <<'END'
typedef struct node {
	struct node *next;
	unsigned ready : 1, count : 15;
	union { long whole; struct { int left, right; }; };
	short cells[2][3];
} node;
struct tail { int length; char bytes[]; } *last;
node nodes[4];
void *malloc(unsigned long);
static inline long sum(node *n) { return n->whole + n->next->left; }
long work(node *n, int kind)
{
	node *made = (node *)malloc(sizeof(node));
	switch (kind) {
	case 0: return sum(n);
	case 1: nodes[kind].next = made; break;
	case 2: last = (struct tail *)made; break;
	case 3: n->count++; break;
	case 4: return n->cells[1][kind & 1];
	}
	return made->whole;
}
END
cat >b.cc <<'END'
namespace shop {
struct base { virtual int size(); int id; };
struct cart : base { struct item { long _M_i; } first; int add(int); } one;
int cart::add(int n) { return first._M_i += n + size(); }
}
END
# The tables of a Go 1.20 program with one function, into which another is inlined.
cat >go.s <<'END'
.text
start:	.zero 32
.section .gopclntab, "aw"
table:	.long 0xfffffff1, 0x08010000
	.quad 1, 1, start, names - table, units - table, files - table, values - table, index - table
names:	.asciz "main.outer", "main.inner"
units:	.long 0
files:	.asciz "/src/a.go"
values:	.byte 0, 2, 32, 0, 0, 8, 2, 24, 0
index:	.long 0, 16, 32, 0
	.long 0, 0, 0, 0, 1, 1, 1, 3, 0, 1, 4 << 24, 0, 0, 4, -1, -1, -1, 0
.section .rodata
calls:	.long 0, 11, 0, 1
.section .noptrdata, "aw"
	.quad table, names
	.zero 8 * 18
	.quad start, start + 32, start
	.zero 8 * 17
	.quad calls
END

seed() {
	"${@:2}" -O2 -g -fPIC -shared -nostdlib -fdebug-prefix-map="$folder"=/src -fno-ident \
		-Wl,--build-id,-z,max-page-size=16,-z,common-page-size=16,-z,norelro -o "$seeds/$1"
}

seed x86-64 gcc a.c
seed x86-64-dwarf4-debug-frame gcc a.c -gdwarf-4 -fno-asynchronous-unwind-tables
seed x86-64-compressed gcc a.c -gz
seed x86-64-split gcc a.c -gsplit-dwarf -dumpdir ./
seed x86-64-packed gcc a.c -gsplit-dwarf -gdwarf-4 -dumpdir ./
dwp -o a.dwp a.dwo
for name in .debug_{info,abbrev,line,loc,str_offsets,str}.dwo .debug_cu_index; do
	objcopy --dump-section "$name=section.bin" a.dwp
	objcopy --add-section "$name=section.bin" "$seeds/x86-64-packed"
done
seed x86-64-classes clang -fuse-ld=lld b.cc -fno-rtti -fdebug-types-section -fstandalone-debug
seed x86-64-zstd gcc a.c -Wl,--compress-debug-sections=zstd
seed x86-64-mold gcc a.c -fuse-ld=mold -s
seed go gcc go.s -s
seed i386 gcc -m32 a.c
seed arm64 aarch64-linux-gnu-gcc a.c
seed s390x s390x-linux-gnu-gcc a.c
xz <"$seeds/x86-64" >"$seeds/packed-by-xz"
gzip -n <"$seeds/x86-64" >"$seeds/packed-by-gzip"
zstd <"$seeds/x86-64" >"$seeds/packed-by-zstd"
objcopy --strip-all --add-section .gnu_debugdata="$seeds/packed-by-xz" "$seeds/x86-64" "$seeds/mini-debug-info"
printf 'shared\0%s' 0123456789 >link.bin
objcopy --add-section .gnu_debugaltlink=link.bin --add-gnu-debuglink=a.c "$seeds/x86-64" "$seeds/links"
chmod -x "$seeds"/*
