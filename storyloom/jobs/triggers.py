"""Schedules as the config writes them: "30s", "10m", "2h", "1d", a cron line, or "off"."""

import re
from datetime import datetime, timedelta, tzinfo
from typing import Any

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.interval import IntervalTrigger
from cronsim import CronSim, CronSimError

from storyloom.errors import ConfigError
from storyloom.jobs.host import PluginHost

_INTERVAL = re.compile(r"(\d{1,6}) ?([smhd])")
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
# Sunday is both 0 and 7, and only as 7 can it end a range.
_TO_SUNDAY = re.compile(r"(?<=[^0n])-(?:sun|0)\b")


def triggers(loom: PluginHost) -> dict[str, Any]:
    """An APScheduler trigger for each job that is not off."""
    found = {}
    for name, schedule in loom.schedules().items():
        try:
            if (text := schedule.strip().lower()) != "off":
                found[name] = trigger(text, loom.config.zone)
        except (ValueError, CronSimError) as error:
            raise ConfigError(
                f'`schedule.jobs.{name}` {schedule!r} is not "off", an interval such as "10m" '
                f"or a cron line: {error}"
            ) from None
    return found


def trigger(schedule: str, zone: tzinfo) -> Any:
    if (interval := _INTERVAL.fullmatch(schedule)) and int(interval[1]):
        soon = datetime.now(zone) + timedelta(seconds=1)
        return IntervalTrigger(
            seconds=int(interval[1]) * _UNIT_SECONDS[interval[2]], start_date=soon, timezone=zone
        )
    if len(fields := schedule.split()) != 5:
        raise ValueError("a cron line has five fields")
    return _Cron(" ".join([*fields[:4], _TO_SUNDAY.sub("-7", fields[4])]), zone)


class _Cron(BaseTrigger):  # type: ignore[misc]
    """As Debian's cron reads a line, which APScheduler's own trigger does not."""

    def __init__(self, line: str, zone: tzinfo) -> None:
        self._line, self._zone = line, zone
        self.get_next_fire_time(None, datetime.now(zone))  # refuses a bad line now

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime | None:
        return next(CronSim(self._line, (previous or now).astimezone(self._zone)), None)
