"""Separate the news on a page from its wrapping: site names, datelines, bylines and captions.

What is certainly no news, such as a credit, is left out everywhere. What may hold some, such as
a caption, is an aside: it stays searchable, but gives no label, name, keyword or summary.
"""

from collections.abc import Container

from storyloom.model import Analysis, News, Page
from storyloom.text.wrapping.body import Body
from storyloom.text.wrapping.titles import title_spans


def unwrap(page: Page, repeated: Container[int] = ()) -> Analysis:
    """An analysis that says only where the news is, and whose it is.

    `repeated` holds the fingerprints of what the page's site puts on many pages.
    """
    title, headline = title_spans(page, repeated)
    body = Body(page, page.title[slice(*headline)], repeated)
    whole_title = (0, len(page.title))
    news = News(
        None if title == whole_title else title,
        None if headline == whole_title else headline,
        None if body.news == [(0, len(page.text))] else body.news,
        body.asides,
    )
    return Analysis(news=news, credit=body.credit)
