"""Answers made of what the pages say: timelines, summaries, first reports and briefs."""
