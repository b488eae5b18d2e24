#!/usr/bin/env python3
"""usage: embed.py NAME FILE...

Prints the files, joined, as a C `struct web_asset` with the hash that a page's policy needs.
"""

import base64
import hashlib
import sys
from pathlib import Path


def main(name: str, *paths: str) -> None:
    text = "\n".join(Path(path).read_text(encoding="utf-8") for path in paths).encode()
    digest = base64.b64encode(hashlib.sha256(text).digest()).decode()
    print('#include "output/page.h"')
    print(f"static const unsigned char text[] = {{ {','.join(map(str, text))}, 0 }};")
    print(f'const struct web_asset {name} = {{ (const char *)text, "sha256-{digest}" }};')


if __name__ == "__main__":
    main(*sys.argv[1:])
