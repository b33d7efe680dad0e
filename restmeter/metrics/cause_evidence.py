"""How far can the count of causes be trusted? The figures, and the sentences that give them."""

from typing import NamedTuple

from restmeter import queries
from restmeter.metrics.session import Session
from restmeter.output.text import count_with_noun


class CauseEvidence(NamedTuple):
    """The row of `select/cause_evidence.sql`."""

    causes: int
    estimated_causes: int
    responses: int
    estimated_responses: int
    other_errors: int
    unplaced_errors: int
    side_errors: int

    @property
    def estimates_note(self) -> str:
        """What share of the causes and their responses rests on estimates. Empty without a 5XX."""
        if not self.causes:
            return ""
        if not self.estimated_responses:
            return "No cause rests on an estimate: every response has a trace."
        return (
            "Estimates, told from a response's message or status for want of a trace: "
            f"{describe_share(self.estimated_causes, self.causes, 'cause')} and "
            f"{describe_share(self.estimated_responses, self.responses, 'response')}."
        )

    @property
    def other_errors_note(self) -> str:
        """How many logged errors are no faults. Empty if there are none."""
        total, unplaced, side = self.other_errors, self.unplaced_errors, self.side_errors
        if not total:
            return ""
        counts = {
            "for requests without a 5XX": total - unplaced - side,
            "beside the cause of a 5XX": side,
            "for no known request": unplaced,
        }
        found = [f"{count_with_noun(n, 'error')} {where}" for where, n in counts.items() if n]
        return f"The server logged {' and '.join(found)}. Such errors are not counted as faults."


def weigh_evidence(session: Session) -> CauseEvidence:
    """Count the estimates among the causes, and the logged errors that are no faults."""
    return CauseEvidence(**session.select(queries.read("select/cause_evidence")).to_pylist()[0])


def describe_share(part: int, whole: int, noun: str) -> str:
    """As in `1 of 8 causes (12%)`. 0% and 100% mean exactly none and all."""
    percent = f"{part / whole:.0%}" if whole else "0%"
    if 0 < part < whole:
        percent = {"0%": "<1%", "100%": ">99%"}.get(percent, percent)
    return f"{part:,} of {count_with_noun(whole, noun)} ({percent})"
