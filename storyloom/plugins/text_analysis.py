"""The built-in analysis of Chinese and English, as a plugin."""

from functools import partial

from storyloom.config import Config, TextSettings
from storyloom.model import Analysis, Page
from storyloom.plugins import Analyser, hookimpl
from storyloom.text.analyser import load_analyser


def _analyse(settings: TextSettings, page: Page, _: Analysis) -> Analysis:
    return load_analyser(settings)(page)


@hookimpl
def register_analysers(config: Config) -> list[Analyser]:
    return [Analyser("text", partial(_analyse, config.text))]
