"""The grammar of a query: terms, OR, AND, NOT and brackets. What a term finds is in `query`."""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct

from storyloom.errors import InputError
from storyloom.text.scripts import visible

MAX_NESTING = 10
# One character for one, so that a term's place holds in the text as typed.
_PUNCTUATION = str.maketrans(
    dict.fromkeys("“”„「」『』＂", '"')
    | dict.fromkeys("，。、；！？", " ")
    | {"（": "(", "）": ")"}
)
_PIECE = re.compile(
    r"""\)
    | (?P<minus>-)? (?:(?P<field>[\w.]+)[:：])?
      (?: (?P<open>\() | "(?P<quoted>[^"]*)"
        | "? (?P<bare>(?: [^\s"()] | (?<=\d)\([a-z]\) )+)  # after an unclosed quote; 401(k)
      )""",
    re.VERBOSE,
)


class Term(Struct):
    text: str
    field: str | None
    quoted: bool
    start: int  # of `text` in the query, once its invisible characters are gone
    negated: bool = False


class Bracket(Struct):
    """Every clause is required, and any one node of a clause will do."""

    clauses: list[list["Term | Bracket"]]
    negated: bool = False

    def wanted_terms(self) -> Iterator[Term]:
        for node in (node for clause in self.clauses for node in clause if not node.negated):
            yield from [node] if isinstance(node, Term) else node.wanted_terms()


def read_query(text: str, is_field: Callable[[str], bool]) -> Bracket:
    """An unclosed bracket ends with the query; a stray quote, bracket or operator is ignored."""

    def bracket(inherited: str | None, depth: int) -> Bracket:
        if depth > MAX_NESTING:
            raise InputError(f"the brackets in `q` are nested more than {MAX_NESTING} deep")
        clauses: list[list[Term | Bracket]] = []
        joining = negated = False
        for piece in pieces:
            if piece[0] == ")":
                if depth:
                    break
            elif piece[0] in ("OR", "|", "AND"):
                joining = piece[0] != "AND" and bool(clauses)
            elif piece[0] == "NOT":
                negated = not negated
            else:
                name = piece["field"]
                field = name if name and is_field(name) else inherited
                unknown = name is not None and field != name  # then it is text, as in "10:30"
                node: Term | Bracket
                if piece["open"]:
                    if unknown:
                        clauses.append([Term(name, field, False, piece.start("field"))])
                    node = bracket(field, depth + 1)
                else:
                    part = "bare" if piece["quoted"] is None else "quoted"
                    start = piece.start("field" if unknown else part)
                    node = Term(piece.string[start : piece.end(part)], field, part != "bare", start)
                node.negated = negated != bool(piece["minus"])
                if joining:
                    clauses[-1].append(node)
                else:
                    clauses.append([node])
                joining = negated = False
        return Bracket(clauses)

    pieces = _PIECE.finditer(visible(text).translate(_PUNCTUATION))
    return bracket(None, 0)
