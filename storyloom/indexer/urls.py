"""One form for the URLs that lead to the same page."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

_TRACKING = re.compile(
    r"utm_\w+|(?:fb|g|d|y|ms|tw|tt)clk?id|[gw]braid|mc_[ce]id|igshid|_ga|_gl|_hs\w+|mkt_tok|spm"
    r"|ocid|cmpid|ncid|smid|ref_src|ref_url|at_(?:medium|campaign)|ns_\w+|wt[._]\w+|xtor"
    r"|isappinstalled|share_token",
    re.IGNORECASE,
)


def normalise_url(url: str) -> str:
    """For telling pages apart, not for fetching: the scheme and `www.` are gone."""
    try:
        parts = urlsplit(url if "//" in url else f"//{url}")
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return url
    host = (parts.hostname or "").removeprefix("www.")
    pairs = parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace")
    query = "&".join(
        sorted(f"{key}={value}" for key, value in pairs if not _TRACKING.fullmatch(key))
    )
    # In a single-page site the fragment is the path.
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""
    path = unquote(parts.path, errors="backslashreplace").rstrip("/")
    return f"{host}{port}{path}?{query}{route}"
