"""URLs: which lead to the web, and one form for those that lead to the same page."""

import re
from hashlib import blake2b
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

_TRACKING = re.compile(
    r"utm_\w+|(?:fb|g|d|y|ms|tw|tt)clk?id|[gw]braid|mc_[ce]id|igshid|_ga|_gl|_hs\w+|mkt_tok|spm"
    r"|ocid|cmpid|ncid|smid|ref_src|ref_url|at_(?:medium|campaign)|ns_\w+|wt[._]\w+|xtor"
    r"|isappinstalled|share_token|(?:pk|mtm)_\w+|at_\w+|guccounter|guce_\w+|srsltid"
    r"|phpsessid|jsessionid",
    re.IGNORECASE,
)
# Sites use these names for articles and page numbers too, so the value has to tell.
_TRACKING_PAIR = re.compile(
    r"(?:from|ref|src|source|cmp|ito)=(?:rss\w*|feed|timeline|singlemessage|groupmessage|share\w*"
    r"|twitter|facebook|newsletter)",
    re.IGNORECASE,
)
_SESSION = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_PASSWORD = re.compile(r"^(\w+://)[^/?#]*@")


def is_web_url(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


def without_password(url: str) -> str:
    return _PASSWORD.sub(r"\1", url)


def origin_of(url: str) -> str:
    """The scheme, host and port."""
    return "://".join(urlsplit(without_password(url))[:2])


def web_link(link: object, base: str | None) -> str | None:
    """The link in full, if it leads to the web."""
    if not isinstance(link, str) or not link.strip():
        return None
    try:
        url = urljoin(base or "https:", link.strip())
        return url if is_web_url(url) and urlsplit(url).hostname else None
    except ValueError:
        return None


def normalise_url(url: str) -> str:
    """For telling pages apart, not for fetching: the scheme and `www.` are gone."""
    try:
        parts = urlsplit(url if "//" in url else f"//{url}")
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return url
    host = (parts.hostname or "").removeprefix("www.")
    pairs = parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace")
    kept = (f"{key}={value}" for key, value in pairs if not _TRACKING.fullmatch(key))
    query = "&".join(sorted(pair for pair in kept if not _TRACKING_PAIR.fullmatch(pair)))
    # In a single-page site the fragment is the path.
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""
    path = unquote(_SESSION.sub("", parts.path), errors="backslashreplace").rstrip("/")
    return f"{host}{port}{path}?{query}{route}"


def url_id(url: str) -> str:
    return short_hash(normalise_url(url))


def short_hash(identity: str) -> str:
    return blake2b(identity.encode(errors="replace"), digest_size=10).hexdigest()
