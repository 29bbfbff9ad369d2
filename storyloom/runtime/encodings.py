"""Bytes as text."""

import re

# Most other code pages fit any bytes, so with them here one damaged byte would garble a file.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1252"),
)
_DECLARATION = re.compile(rb"""(?:<\?xml[^>]*encoding|charset) ?= ?["']?([\w-]+)""", re.IGNORECASE)


def encoding_of(content: bytes, content_type: str = "") -> str:
    """What the header or the content declares is one more candidate, since either may be wrong."""
    import chardet
    from chardet.registry import lookup_encoding

    names = _DECLARATION.findall(content_type.encode(errors="ignore") + b" " + content[:4096])
    declared = [known for name in names if (known := lookup_encoding(name.decode()))]
    # The detector weighs only the first 16 KB that it is shown.
    telling = b"\n".join([line for line in content.split(b"\n") if not line.isascii()])
    name = chardet.detect(
        telling or content[:4096],
        include_encodings=(*_ENCODINGS, *declared),
        no_match_encoding="utf-8",
        compat_names=False,
    )["encoding"]
    return "utf-8" if name is None or name == "ascii" else name


def decode(content: bytes, encoding: str | None = None, content_type: str = "") -> str:
    return content.decode(encoding or encoding_of(content, content_type), "replace").lstrip(
        "\ufeff"
    )
