"""`Storyloom.feeds`: the list of feeds, and polling them."""

from collections.abc import Sequence

from storyloom.plugins.feeds.subscriptions import Feed, PollReport, Subscriptions


class Feeds(Subscriptions):
    def poll(self, feeds: Sequence[Feed]) -> PollReport:
        """Poll these now, due or not, and index what is new."""
        if not feeds:
            return PollReport()
        from storyloom.plugins.feeds.polling import poll

        return poll(self, feeds)
