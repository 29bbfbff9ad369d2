"""Commands that correct stories and measure them."""

import shlex
from pathlib import Path
from typing import Any, Literal

import click
import msgspec

from storyloom.errors import InputError
from storyloom.plugins.stories.corrections import Corrections
from storyloom.plugins.stories.history import Correction
from storyloom.toolkit.terminal import Session, json_option, pass_session, plain, print_json, tell


@click.group()
def correct() -> None:
    """Correct stories by hand. Every later run keeps the corrections."""


_seen_option = click.option(
    "--seen",
    type=click.IntRange(0),
    metavar="ID",
    help="Refuse if the story has changed since this correction.",
)


def _show(session: Session, made: Correction, as_json: bool) -> None:
    found = (session.loom.topic if made.topics else session.loom.story)(made.result, size=1)
    if as_json:
        print_json({"id": found.id, "label": found.label, "size": found.size})
    else:
        click.echo(plain(f"{found.id} ({found.size:,}): {found.label}"))


@correct.command()
@click.argument("story")
@click.argument("into")
@_seen_option
@json_option
@pass_session
def merge(session: Session, story: str, into: str, seen: int | None, as_json: bool) -> None:
    """Merge STORY into the story INTO."""
    _show(session, Corrections(session.loom).submit("merge", story, into, seen=seen), as_json)


@correct.command()
@click.argument("page")
@click.argument("story")
@_seen_option
@json_option
@pass_session
def move(session: Session, page: str, story: str, seen: int | None, as_json: bool) -> None:
    """Move PAGE to STORY."""
    _show(session, Corrections(session.loom).submit("move", page, story, seen=seen), as_json)


@correct.command()
@click.argument("page")
@_seen_option
@json_option
@pass_session
def detach(session: Session, page: str, seen: int | None, as_json: bool) -> None:
    """Make PAGE and its copies a story of their own."""
    _show(session, Corrections(session.loom).submit("detach", page, seen=seen), as_json)


@correct.command()
@click.argument("story")
@click.argument("label")
@_seen_option
@json_option
@pass_session
def rename(session: Session, story: str, label: str, seen: int | None, as_json: bool) -> None:
    """Give STORY a LABEL; an empty one brings back the computed label."""
    _show(session, Corrections(session.loom).submit("rename", story, label, seen=seen), as_json)


@correct.command()
@click.argument("topic")
@click.argument("label")
@_seen_option
@json_option
@pass_session
def rename_topic(session: Session, topic: str, label: str, seen: int | None, as_json: bool) -> None:
    """Give TOPIC a LABEL; an empty one brings back the computed label."""
    _show(
        session, Corrections(session.loom).submit("rename-topic", topic, label, seen=seen), as_json
    )


@correct.command()
@click.argument("correction", metavar="ID", type=int)
@json_option
@pass_session
def undo(session: Session, correction: int, as_json: bool) -> None:
    """Undo a correction. `correct list` shows the ids."""
    _show(session, Corrections(session.loom).submit("undo", str(correction)), as_json)


@correct.command("list")
@json_option
@pass_session
def list_corrections(session: Session, as_json: bool) -> None:
    """Show the latest corrections, newest first."""
    history = Corrections(session.loom).history()
    if as_json:
        print_json(history)
        return
    for each in history:
        made = f"{each.made.astimezone(session.config.zone):%Y-%m-%d %H:%M}"
        click.echo(
            plain(f"{each.id}  {made}  {each.state}  {shlex.join([each.action, *each.arguments])}")
        )
        if note := each.error or " · ".join(each.labels):
            click.secho(plain(f"  {note}"), dim=True)
    if not history:
        tell("No corrections yet.")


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
