"""Formats that no reader takes, so that an error can name them."""

import re

from storyloom.errors import InputError

_UNPACK, _CONVERT = "unpack it first", "export it as CSV or JSON Lines"
_SAVE = "save it as a web page"
_XML = rb"(?:\xef\xbb\xbf)?\s*(?:<\?[^>]*>\s*)*"
_FORMATS = [
    (re.compile(start, re.DOTALL), message)
    for start, message in {
        rb"%PDF-": f"a PDF; {_SAVE}",
        rb"\{\\rtf": "RTF; from Factiva download HTML, and from Nexis a Word file",
        rb"PK\x03\x04.*word/": f"a Word document, and not from Nexis; {_SAVE}",
        rb"PK\x03\x04.*(?:xl/|opendocument\.spreadsheet)": "a workbook; give --format xlsx",
        rb"PK\x03\x04": f"a ZIP archive; {_UNPACK}",
        rb"\xd0\xcf\x11\xe0": "an old Office file; if it is a workbook, give --format xlsx",
        rb"PAR1\x15": "Parquet; give --format parquet",
        rb"ARROW1\0": f"an Arrow or Feather file; {_CONVERT}",
        rb"Obj\x01": f"Avro; {_CONVERT}",
        rb"ORC[\0-\x08\x0b-\x1f]": f"ORC; {_CONVERT}",
        rb"SQLite format 3\0": f"an SQLite database; {_CONVERT}",
        rb"PGDMP|-- (?:MySQL|MariaDB) dump|--\s+-- PostgreSQL": f"an SQL dump; {_CONVERT}",
        rb"\x80[\x02-\x05]": f"a Python pickle; {_CONVERT}",
        rb"\x89HDF": f"HDF5; {_CONVERT}",
        rb"<stata_dta>": f"a Stata file; {_CONVERT}",
        rb"\$FL[23]@": f"an SPSS file; {_CONVERT}",
        rb"RD[XA][23]\n|X\n\0\0\0": f"an R data file; {_CONVERT}",
        rb"(?:\xef\xbb\xbf)?\s*TY  - ": f"a list of references in RIS; {_CONVERT}",
        rb"BZh\d1AY": f"packed with bzip2; {_UNPACK}",
        rb"\xfd7zXZ": f"packed with xz; {_UNPACK}",
        rb"\x28\xb5\x2f\xfd": f"packed with Zstandard; {_UNPACK}",
        rb"7z\xbc\xaf": f"a 7-Zip archive; {_UNPACK}",
        rb"Rar!\x1a": f"a RAR archive; {_UNPACK}",
        rb".{257}ustar[\0 ]": f"a tar archive; {_UNPACK}",
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
        rb"From: <Saved by|MIME-Version: ": f"an e-mail or MHTML archive; {_SAVE}",
        _XML + rb"<opml\b": "OPML, a list of feeds; give it to `storyloom feeds add`",
        _XML + rb"<sitemapindex\b": "an index of sitemaps; give the news sitemaps that it lists",
        _XML + rb"<(?:NewsML|newsItem|newsMessage|nitf)\b": f"NewsML or NITF; {_CONVERT}",
    }.items()
]


def refuse_other_format(head: bytes) -> None:
    for start, message in _FORMATS:
        if start.match(head):
            raise InputError(f"it is {message}")
