-- Each run's values before anything happened: 0 for what is measured, NULL for what is not.
create view _store.baselines as
with measured as (
    select
        run_id,
        min(branch_coverage * 0) as no_branches,
        min(line_coverage * 0) as no_lines,
        min(method_coverage * 0) as no_methods
    from _store.chosen_samples
    group by run_id
)
select
    run_id, api, tool, run, spec_id, budget_s, budget_requests, requests,
    origin is not null or requests = 0 as has_times,
    case when {count.known_when} then 0 end as no_{count.name},
    no_branches, no_lines, no_methods
from _store.scope left join measured using (run_id);
