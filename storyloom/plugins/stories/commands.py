"""Commands that correct stories and measure them."""

from pathlib import Path
from typing import Any, Literal

import click
import msgspec

from storyloom.errors import InputError
from storyloom.plugins.stories.corrections import Corrections
from storyloom.toolkit.terminal import Session, json_option, pass_session, plain, print_json


@click.group()
def correct() -> None:
    """Correct stories by hand. Every later run keeps the corrections."""


def _show(session: Session, story: str, as_json: bool) -> None:
    found = session.loom.story(story, size=1)
    if as_json:
        print_json({"id": found.id, "label": found.label, "size": found.size})
    else:
        click.echo(plain(f"{found.id} ({found.size:,}): {found.label}"))


@correct.command()
@click.argument("story")
@click.argument("into")
@json_option
@pass_session
def merge(session: Session, story: str, into: str, as_json: bool) -> None:
    """Merge STORY into the story INTO."""
    _show(session, Corrections(session.loom).merge(story, into), as_json)


@correct.command()
@click.argument("page")
@click.argument("story")
@json_option
@pass_session
def move(session: Session, page: str, story: str, as_json: bool) -> None:
    """Move PAGE to STORY."""
    _show(session, Corrections(session.loom).move(page, story), as_json)


@correct.command()
@click.argument("page")
@json_option
@pass_session
def detach(session: Session, page: str, as_json: bool) -> None:
    """Make PAGE a story of its own."""
    _show(session, Corrections(session.loom).detach(page), as_json)


@correct.command()
@click.argument("story")
@click.argument("label")
@json_option
@pass_session
def rename(session: Session, story: str, label: str, as_json: bool) -> None:
    """Give STORY a LABEL; an empty one brings back the computed label."""
    _show(session, Corrections(session.loom).rename(story, label), as_json)


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--field", default="label", show_default=True, help="The field with the labels.")
@click.option(
    "--labels",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Or a JSON object of page ids and labels.",
)
@click.option("--algorithm", metavar="NAME", help="Default: the configured one.")
@click.option("--level", type=click.Choice(["story", "topic"]), default="story")
@json_option
@pass_session
def evaluate(
    session: Session,
    paths: tuple[str, ...],
    field: str,
    labels: Path | None,
    algorithm: str | None,
    level: Literal["story", "topic"],
    as_json: bool,
) -> None:
    """Score the clustering of your own labelled pages. The store is not touched."""
    from storyloom.plugins.stories.evaluation import evaluate

    given = _read_labels(labels) if labels else field
    scores = evaluate(paths, given, algorithm=algorithm, level=level, config=session.config)
    if as_json:
        print_json(scores)
        return
    click.echo(
        f"{scores.pages:,} pages in {scores.labelled_groups:,} labelled "
        f"and {scores.found_groups:,} found groups"
    )
    for name, score in (("BCubed", scores.bcubed), ("pairwise", scores.pairwise)):
        click.echo(
            f"{name:9} precision {score.precision:.3f}  "
            f"recall {score.recall:.3f}  F1 {score.f1:.3f}"
        )


def _read_labels(path: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, str | int | None])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"{path}: {error}") from None
