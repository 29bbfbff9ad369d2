"""Schedules as the config writes them: "30s", "10m", "2h", "1d", a cron line, or "off"."""

import re
from datetime import datetime, timedelta, tzinfo
from typing import Any

from storyloom.errors import ConfigError
from storyloom.jobs.host import PluginHost

_INTERVAL = re.compile(r"(\d{1,6}) ?([smhd])")
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun")


def schedules(loom: PluginHost) -> dict[str, str]:
    jobs, given = loom.registry.jobs, loom.config.schedule.jobs
    for name in given.keys() - jobs.keys() - {*loom.config.disabled_plugins}:
        raise ConfigError(f"`schedule.jobs.{name}` is unknown; there are: {', '.join(jobs)}")
    return {name: given.get(name, job.schedule) for name, job in jobs.items()}


def triggers(loom: PluginHost) -> dict[str, Any]:
    """An APScheduler trigger for each job that is not off."""
    found = {}
    for name, schedule in schedules(loom).items():
        try:
            if (text := schedule.strip().lower()) != "off":
                found[name] = trigger(text, loom.config.zone)
        except (ValueError, IndexError) as error:
            raise ConfigError(
                f'`schedule.jobs.{name}` {schedule!r} is not "off", an interval such as "10m" '
                f"or a cron line: {error}"
            ) from None
    return found


def trigger(schedule: str, zone: tzinfo) -> Any:
    from apscheduler.triggers.combining import OrTrigger
    from apscheduler.triggers.cron import CronTrigger
    from apscheduler.triggers.interval import IntervalTrigger

    if (interval := _INTERVAL.fullmatch(schedule)) and int(interval[1]):
        soon = datetime.now(zone) + timedelta(seconds=1)
        return IntervalTrigger(
            seconds=int(interval[1]) * _UNIT_SECONDS[interval[2]], start_date=soon, timezone=zone
        )
    if len(fields := schedule.split()) != 5:
        raise ValueError("a cron line has five fields")
    minute, hour, day, month, weekday = fields
    days = {"day": day, "day_of_week": ",".join(_weekdays(part) for part in weekday.split(","))}
    # Cron takes either kind of day where both are given; APScheduler would want both.
    either = not (day.startswith("*") or weekday.startswith("*"))
    choices = [{name: value} for name, value in days.items()] if either else [days]
    return OrTrigger(
        [
            CronTrigger(minute=minute, hour=hour, month=month, timezone=zone, **each)
            for each in choices
        ]
    )


def _weekdays(part: str) -> str:
    """By name, since APScheduler 3 counts from Monday and cron from Sunday."""
    span, _, step = part.partition("/")
    ends = [
        int(end) if end.isdigit() else _WEEKDAYS.index(end)
        for end in span.replace("*", "0-6").split("-")
    ]
    first, last = ends[0], ends[-1] or 7 * (ends[0] > 0)
    return ",".join(_WEEKDAYS[day] for day in range(first, last + 1, int(step or 1)))
