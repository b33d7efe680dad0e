-- The code coverage samples that the metrics use. One row per run and sample. Under the default
-- definitions the covered counts never fall, even if the counters were reset.
create view coverage_samples (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    taken_at,  -- When the sample was taken, in UTC.
    elapsed_s,  -- Seconds from the run's time zero; negative for a sample from before it.
    requests_before,  -- How many requests came before it.
    branch_coverage,  -- 0 to 1. NULL if the report counts no branches.
    line_coverage,  -- 0 to 1. NULL if the report counts no lines.
    method_coverage,  -- 0 to 1. NULL if the report counts no methods.
    branches_covered,  -- The numerator of branch_coverage.
    branches_total,  -- Its denominator.
    lines_covered,  -- The numerator of line_coverage.
    lines_total,  -- Its denominator.
    methods_covered,  -- The numerator of method_coverage.
    methods_total,  -- Its denominator.
    file  -- The report's name, or those of the modules' reports.
) as
select
    api,
    tool,
    run,
    _store.as_time(taken_at) as taken_at,
    elapsed_s,
    requests_before,
    branch_coverage,
    line_coverage,
    method_coverage,
    branches as branches_covered,
    branches_total,
    lines as lines_covered,
    lines_total,
    methods as methods_covered,
    methods_total,
    file
from _store.chosen_samples join _store.scope using (run_id)
where is_kept
order by api, tool, run, position;
