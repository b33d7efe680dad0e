-- What RESTgym's summary.json holds for each run, and what a run lacks if RESTgym would skip it.
with denied as (
    select
        run_id,
        sum(requests) filter (status = 401) as unauthorized,
        sum(requests) filter (status = 403) as forbidden
    from _store.counted
    group by run_id
)
select
    api, tool, run,
    case
        when not list_contains(markers, 'verified') then 'verified.txt'
        when not restgym_processes then 'code coverage'
    end as lacks,
    totals.requests as "count",
    responses_2xx as "2XX",
    responses_4xx as "4XX",
    responses_5xx as "5XX",
    coalesce(unauthorized, 0)::bigint as "401",
    coalesce(forbidden, 0)::bigint as "403",
    operations_covered as covered_operations,
    unique_faults as "unique_5XX",
    branch_coverage as branch,
    line_coverage as line,
    method_coverage as method
from _store.scope join _store.totals using (run_id) left join denied using (run_id)
order by api, tool, run;
