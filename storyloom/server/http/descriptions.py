"""The text of the API reference. A plugin describes its own parameters with `Meta`."""

INTRODUCTION = """\
News search that answers with stories on a timeline.

A **page** is one article, a **story** is the pages about one happening, and a **topic** is the
stories of one long-running event. Days are in the server's `time_zone`. Highlights are
`[start, end)` in Unicode code points. An empty parameter counts as left out, and an unknown one is
an error. Every error is `{"error": {"status": 400, "message": "…"}}`.
"""

ERRORS = {
    400: "The message names the input that cannot be used.",
    401: "The token is missing or wrong.",
    403: "The server has no admin token, so this is off.",
    404: "Nothing has this id.",
    410: "The cursor has expired. Start again without one.",
    413: "The body is too large.",
    414: "The request line is over 8,190 bytes.",
    429: "Too much slow work is going on. Try again after `Retry-After` seconds.",
    503: "The store is not available, or the request took too long.",
}

PARAMETERS = {
    "q": 'Words, "phrases", a OR b, NOT c, (brackets), title:WORD, site:NAME, entity:NAME, '
    "from:DAY, to:DAY. For suggest, the start of a name.",
    "from": "The first day, or a time such as 2021-03-24T10:30:00Z. Undated pages are left out.",
    "to": "The last day or time, which may not be before `from`.",
    "site": "A site's name; where it can be repeated, any of them.",
    "entity": "People, places or organisations, all of which a page must name.",
    "lang": "A language code, such as zh or en.",
    "story": "Only the pages of the story with this id.",
    "topic": "Only the pages of the topic with this id.",
    "min_sites": "Only stories whose pages that match `q` are from at least this many sites.",
    "count_groups": "Give `group_count` even if more than 2,000 pages match.",
    "group": "What to group pages by; `none` gives groups of one.",
    "sort": "The order of the results; `size` puts those with most pages first.",
    "page": "Which page of results, from 1.",
    "size": "How many results.",
    "hits": "How many pages to show of each group.",
    "facets": "Count the top 20 sites and entities of all matches.",
    "across": "Include the pages that the query's `translation` finds.",
    "fold": "Show one page of each set of reprints.",
    "month": "Only this month, as 2021-03.",
    "day": "For a story, only this day. For trending, the last day; by default the newest page's.",
    "days": "The length of the period.",
    "milestones": "How many stories to pick as those to read first.",
    "runs": "How many of each job's latest runs.",
    "what": "A row for each page, or for each story.",
    "format": "The kind of file.",
    "story_id": "A story's id, as search gives it.",
    "topic_id": "A topic's id, as search gives it.",
    "page_id": "A page's id.",
    "task_id": "The id that the run or reindex was given.",
}
