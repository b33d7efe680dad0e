-- Each run's counts and last coverage, over the kept requests and samples.
create view _store.totals as
with counts as (
    select
        run_id,
        sum(requests) as requests,
        sum(requests) filter (status between 200 and 299) as responses_2xx,
        sum(requests) filter (status between 300 and 399) as responses_3xx,
        sum(requests) filter (status between 400 and 499) as responses_4xx,
        sum(requests) filter (status between 500 and 599) as responses_5xx,
        sum(requests) filter (status is null) as unanswered,
        count(distinct operation_id) filter (status between 500 and 599) as operations_with_5xx,
        count(distinct fault_signature) as fault_signatures
    from _store.counted
    group by run_id
),
found as (
    select
        run_id,
        count(*) filter (metric = '{count.name}') as {count.name},
    from _store.discoveries
    group by run_id
),
estimated as (
    select run_id, count(*) as estimated_causes
    from (from _store.fault_causes where is_estimate)
    group by run_id
),
last_samples as (
    select
        run_id,
        arg_max(branch_coverage, position) as branch_coverage,
        arg_max(line_coverage, position) as line_coverage,
        arg_max(method_coverage, position) as method_coverage,
        arg_max(line_coverage, position) filter (taken_at <= first_request_at)
            as line_coverage_at_start
    from _store.chosen_samples join _store.scope using (run_id) where is_kept
    group by run_id
)
select
    run_id,
    coalesce(counts.requests, 0)::bigint as requests,
    coalesce(responses_2xx, 0)::bigint as responses_2xx,
    coalesce(responses_3xx, 0)::bigint as responses_3xx,
    coalesce(responses_4xx, 0)::bigint as responses_4xx,
    coalesce(responses_5xx, 0)::bigint as responses_5xx,
    coalesce(unanswered, 0)::bigint as unanswered,
    no_{count.name} + coalesce({count.name}, 0) as {count.name},
    _store.by_definitions(no_operations_covered + coalesce(operations_with_5xx, 0), null)
        as operations_with_5xx,
    no_fault_causes + coalesce(estimated_causes, 0) as estimated_causes,
    coalesce(fault_signatures, 0) as fault_signatures,
    coalesce(branch_coverage, no_branches) as branch_coverage,
    coalesce(line_coverage, no_lines) as line_coverage,
    coalesce(method_coverage, no_methods) as method_coverage,
    line_coverage_at_start
from _store.baselines
left join counts using (run_id)
left join found using (run_id)
left join estimated using (run_id)
left join last_samples using (run_id);
