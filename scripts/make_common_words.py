"""Rebuild the list of common English stems from SCOWL (Debian's `scowl` package).

python scripts/make_common_words.py SCOWL_FOLDER > storyloom/text/data/english-common.txt
"""

import sys
import textwrap
from pathlib import Path

from storyloom.text.scripts import fold
from storyloom.text.words import stem

stems = {
    stem(fold(word))
    for spelling in ("english", "american", "british")
    for size in (10, 20, 35)
    for word in Path(sys.argv[1], f"{spelling}-words.{size}").read_text("utf-8").split()
    if word.isalpha() and word.islower()
}
print("# Stems of common lower-case English words, from SCOWL (see NOTICE).")
print(textwrap.fill(" ".join(sorted(stems)), 100))
