"""The method of one study in a few sentences, for a paper. What is not known is not said."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from importlib.metadata import version

from restmeter import queries
from restmeter.metrics import advice
from restmeter.metrics.comparison import statistics
from restmeter.metrics.comparison.power import too_few_apis, too_few_runs
from restmeter.output.text import count_with_noun, in_words
from restmeter.report.parts import Row
from restmeter.report.report_data import ReportData, group_rows, run_name

_DEFINITIONS = {"default": "its default definitions", "restgym": "RESTgym's definitions"}
_MISSING = {
    "zero": "such a pair counts as 0",
    "skip": "such a tool is averaged over its other APIs",
    "drop-api": "such an API is left out for every tool",
}
_MACHINE = {
    "processor": "{}",
    "cpus": "{} logical CPUs",
    "memory_gb": "{} GB of memory",
    "system": "{}",
}


def method_paragraphs(data: ReportData, missing: str | None) -> list[str]:
    """What was run, how it was measured and, with several runs, how those were compared."""
    facts = data.select(queries.read("select/method_facts"))
    counted = data.results.rows if data.results else data.sound
    kept = set(map(run_name, counted))
    measured = [run for run in facts if run_name(run) in kept] or facts
    setup = [*_what_ran(measured), *_machines(measured), *_mixed_setups(data)]
    paragraphs = (
        [*setup, *_left_out(data, facts, counted, missing)],
        [*_measures(data), *_cuts(data, facts, counted)],
        [*_tests(data, counted), *_lack_of_runs(counted)],
    )
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def _what_ran(facts: Sequence[Row]) -> Iterator[str]:
    tools, apis = (_with_versions(facts, subject) for subject in ("tool", "api"))
    repetitions = Counter((run["api"], run["tool"]) for run in facts)
    each = f", {_span(repetitions.values())} for each pair of tool and API that was run"
    yield (
        f"We measured {count_with_noun(len(facts), 'run')} of {tools} against {apis}"
        f"{each * (len(repetitions) > 1)}."
    )
    if budgets := [run["recorded_budget_s"] for run in facts if run["recorded_budget_s"]]:
        yield f"The time budget of a run was {_span(budgets)} s{_known_for(budgets, facts)}."


def _with_versions(facts: Sequence[Row], subject: str) -> str:
    """As in `a (version 1.0) and b`. A log without a name has the name `unknown`."""
    names = []
    for name, runs in sorted(group_rows(facts, subject).items()):
        known = [run[f"{subject}_version"] for run in runs if run[f"{subject}_version"]]
        versions = sorted(set(known))
        said = f"version{'s' * (len(versions) > 1)} {in_words(versions)}" if known else ""
        if name == "unknown":
            name = f"an unnamed {'API' if subject == 'api' else subject}"
        names.append(f"{name} ({said}{_known_for(known, runs)})" if known else name)
    return in_words(names)


def _machines(facts: Sequence[Row]) -> Iterator[str]:
    described = [
        ", ".join(form.format(run[fact]) for fact, form in _MACHINE.items() if run[fact])
        for run in facts
    ]
    if known := [each for each in described if each]:
        kinds = [f"({kind})" for kind in sorted(set(known))]
        hosts = {run["host"] for run, each in zip(facts, described, strict=True) if each}
        where = "these machines" if None in hosts else count_with_noun(len(hosts), "machine")
        yield f"The runs were made on {where} {in_words(kinds)}{_known_for(known, facts)}."
    if engines := sorted({run["engine"] for run in facts if run["engine"]}):
        yield f"Containers ran on {in_words(engines)}."


def _mixed_setups(data: ReportData) -> Iterator[str]:
    if unlike := sum(finding["check"] == "mixed-setups" for finding in data.findings):
        yield f"In {count_with_noun(unlike, 'run')}, the setup differed from that of the others."


def _left_out(
    data: ReportData, facts: Sequence[Row], counted: Sequence[Row], missing: str | None
) -> Iterator[str]:
    kept = set(map(run_name, counted))
    skipped = {(run["api"], run["tool"]) for run in facts if run["is_skipped"]}
    lost = Counter((run["api"], run["tool"]) for run in facts if run_name(run) not in kept)
    if failed := {pair: runs for pair, runs in lost.items() if pair not in skipped}:
        which = in_words(f"{runs} of {_pairs([pair])}" for pair, runs in sorted(failed.items()))
        runs = count_with_noun(sum(failed.values()), "more run" if kept else "run")
        yield f"We left out {runs} in which restmeter's audit found errors: {which}."
    elif data.is_single and data.failed:
        yield "The audit of restmeter found errors in the run."
    if unread := {failure.run for failure in data.session.failures if failure.run}:
        yield f"Another {count_with_noun(len(unread), 'run')} could not be read."
    if not data.results:
        return

    def in_scores(treatment: str) -> str:
        is_scored = data.results and len(data.results.tools) > 1
        return f"; in the REST League scores, {_MISSING[treatment]}" if is_scored else ""

    if skipped := skipped.union(data.results.skipped):
        treatment = in_scores("drop-api" if missing == "drop-api" else "skip")
        treatment *= bool(data.results.skipped)
        yield f"By design, the experiment leaves out {_pairs(skipped)}{treatment}."
    if absent := data.results.missing_pairs():
        yield f"No run counts for {in_words(absent)}{in_scores(missing or 'zero')}."


def _measures(data: ReportData) -> Iterator[str]:
    definitions = data.session.current_settings().definitions or "default"
    yield (
        f"The numbers were computed by restmeter {version('restmeter')}, under "
        f"{_DEFINITIONS[definitions]}."
    )
    if data.has_specification:
        yield "An operation is covered once a request to it gets a 2XX response."
    if data.evidence.causes:
        yield (
            "A fault is a distinct cause of 5XX responses: the root exception and the innermost "
            "frame of the application's code in a stack trace."
        )
    if estimated := data.evidence.estimated_causes:
        yield (
            f"For {estimated:,} of the {count_with_noun(data.evidence.causes, 'cause')} found in "
            "all runs, no trace was certain, so the cause is an estimate from the response."
        )
    if any(run["unique_faults"] for run in data.runs):
        yield "Unique faults are groups of similar 5XX bodies within a run."
    for remark in advice.filtered_code(data.session.database()):
        yield f"For {remark}"


def _cuts(data: ReportData, facts: Sequence[Row], counted: Sequence[Row]) -> Iterator[str]:
    settings = data.session.current_settings()
    budget, until = settings.budget_s, settings.until_s
    given = [run["given_budget_s"] for run in facts if run["given_budget_s"]]
    if settings.max_requests and counted:
        requests = _span([run["budget_requests"] for run in counted])
        yield f"Only the first {requests} requests of each run count."
    elif until:
        yield f"Only the first {_span([until])} s of each run count."
    if budget and data.results and not (until and until <= budget):
        yield f"Scores, statistics and final values take each run's first {_span([budget])} s."
    elif not settings.max_requests and set(given) - {until}:
        yield f"Areas under curves end at {_span(given)} s{_known_for(given, facts)}."


def _tests(data: ReportData, counted: Sequence[Row]) -> Iterator[str]:
    if data.results and any(n > 1 for n in Counter(run_name(r)[:2] for r in counted).values()):
        yield (
            f"We report medians over runs, with {1 - statistics.ALPHA:.0%} percentile bootstrap "
            f"intervals of {statistics.RESAMPLES:,} resamples."
        )
    if tested := [pair for pair in data.pairs if pair["p_value"] is not None]:
        exact = {pair["runs_a"] + pair["runs_b"] <= statistics.MOST_EXACT for pair in tested}
        kind = "exact" if all(exact) else "by the normal approximation"
        if len(exact) > 1:
            kind = f"exact up to {statistics.MOST_EXACT} runs in both samples, and else {kind}"
        families = Counter((pair["api"], pair["metric"]) for pair in tested)
        holm = ", with Holm's correction over the pairs of one API and metric"
        yield (
            f"Tools were compared in pairs by the two-sided Mann-Whitney U test ({kind}) at a "
            f"significance level of {statistics.ALPHA}{holm * (max(families.values()) > 1)}. "
            "The effect size is Vargha and Delaney's A12."
        )
    if ranked := [row["apis"] for row in data.ranks if row["friedman_p"] is not None]:
        yield (
            f"Across the {_span(ranked)} APIs on which every tool has a value, average ranks were "
            "compared by Friedman's test and Nemenyi's critical difference."
        )
        if data.results and (verdict := too_few_apis(len(data.results.tools), max(ranked))):
            yield verdict


def _lack_of_runs(counted: Sequence[Row]) -> Iterator[str]:
    apis_by_verdict: dict[str, list[str]] = {}
    for api, runs in sorted(group_rows(counted, "api").items()):
        if verdict := too_few_runs([len(own) for own in group_rows(runs, "tool").values()]):
            apis_by_verdict.setdefault(verdict, []).append(api)
    for verdict, apis in apis_by_verdict.items():
        yield f"There are too few runs on {in_words(apis)}. {verdict}"


def _pairs(pairs: Collection[tuple[str, str]]) -> str:
    return in_words(f"{tool} on {api}" for api, tool in sorted(pairs))


def _span(values: Collection[float]) -> str:
    """As in `60`, or `60 to 3,600`."""
    return " to ".join(dict.fromkeys(f"{value:,.10g}" for value in (min(values), max(values))))


def _known_for(known: Collection[object], runs: Collection[Row]) -> str:
    """Words that keep a fact to the runs that it is known of."""
    return f", as recorded for {len(known):,} of {len(runs):,} runs" * (len(known) < len(runs))
