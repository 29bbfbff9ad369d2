"""`Storyloom.feeds`: the list of feeds, and polling them."""

from collections.abc import Sequence

from storyloom.plugins.feeds.subscriptions import Feed, PollReport, Subscriptions


class Feeds(Subscriptions):
    def poll(self, feeds: Sequence[Feed], *, force: bool = True) -> PollReport:
        """Poll these now, fetch their queued articles, and index what is new.

        Without `force`, a feed that is not due for a poll only has its articles fetched.
        """
        if not feeds:
            return PollReport()
        from storyloom.plugins.feeds.polling import poll

        return poll(self, feeds, force)
