"""A Schemathesis check: what fits the schema is refused only by a rule that no schema can state."""

import re

import schemathesis

RULES = (
    r"`from` \(.*\) is after `to`",
    r"`(page|size)` x `(size|hits)` is over",
    r"is only for the method",
    r"a ranking needs either",
    r"`subtopic` is \d+, but the last",
    r"give either ids",
    r"is not an http\(s\) URL",
    r"no job is named",
    r"`since` is no cursor",
    r"no other saved search has",
    r"has no webhook",
    r"cannot filter on",
    r"^`algorithm`: .* is none of",
    r"^`granularity`: the algorithm",
    r"^`hits\[\d+\]`: ",
    r"Expected `int \| null`, got `float`",  # JSON Schema takes 2.0 for an integer
)


@schemathesis.check
def refusals_follow_a_rule(ctx, response, case):
    if response.status_code == 400 and case.meta and case.meta.generation.mode.is_positive:
        message = response.json()["error"]["message"]
        assert any(re.search(rule, message) for rule in RULES), message
