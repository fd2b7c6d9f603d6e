"""The `[followup]` section of a study."""

from gwaudit.analysis.study.section import Section


class FollowupSpec(Section, frozen=True, kw_only=True):
    event: str
