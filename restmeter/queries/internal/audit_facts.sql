-- What the audit knows of each selected run, from its whole log. Times are epoch seconds.
create view _store.audit_facts as
with labelled as (
    select
        run_id, status, operation_id, requests, first_at, last_at, is_reflection,
        outcome in ('answered', 'cut') as is_answer,
        outcome in ('refused', 'timeout', 'dropped') as is_failure
    from _store.tallies
),
traffic as (
    select
        run_id,
        sum(requests * status) as status_sum,
        sum(requests) filter (is_answer)::bigint as answered,
        sum(requests) filter (is_failure)::bigint as failed,
        sum(requests) filter (not is_reflection)::bigint as matchable,
        sum(requests) filter (not is_reflection and operation_id is null)::bigint as unmatched,
        sum(requests) filter (is_answer and status = 401)::bigint as unauthorized,
        sum(requests) filter (is_answer and status between 200 and 299)::bigint as succeeded,
        min(first_at) filter (is_answer and status between 200 and 299) as first_success_at,
        max(last_at) filter (is_answer) as last_answer_at
    from labelled group by run_id
),
-- A tally may hold failures from both sides of the last answer, so their number has two bounds.
outages as (
    select
        run_id,
        greatest(min(first_at), any_value(last_answer_at)) as down_from,
        max(last_at) as down_until,
        sum(requests) as most_lost,
        sum(case when first_at > last_answer_at then requests else 1 end) as least_lost
    from labelled join traffic using (run_id)
    where is_failure and last_at > last_answer_at
    group by run_id
),
-- One dump may have a report of each kind. The commoner kind counts.
reports as (from _store.samples where file <> 'requests.jsonl'),
dumps as (
    select
        run_id,
        count(*) as dumps,
        bool_or(is_final) as is_final,
        min(taken_at) as first_dump_at,
        max(taken_at) as last_dump_at,
        max(greatest(branches_covered, lines_covered, methods_covered)) as most_covered,
        max(lines_total) as lines_total,
        max(branches_total) as branches_total,
        max(methods_total) as methods_total
    from reports group by run_id, kind
    qualify row_number() over (partition by run_id order by count(*) desc, kind) = 1
),
intervals as (
    select run_id, interval_s, revises_branches from _store.samplings where interval_s > 0
),
-- Time with neither dumps nor requests, as when a recording was stopped and later continued.
pauses as (
    select run_id, list((requests_before, pause_s)) as pauses
    from (
        select
            run_id, requests_before,
            max(taken_at) - min(taken_at) - count(*) * any_value(interval_s) as pause_s
        from reports join intervals using (run_id)
        group by run_id, requests_before
    )
    where pause_s > 0 and requests_before > 0
    group by run_id
)
select
    run_id, api, tool, run, source, log_format, markers, ending, spec_id, origin,
    requests, first_request_at, last_request_at, recorded_budget_s, interval_s, revises_branches,
    expected_operations is not null as is_partial,
    last_request_at - first_request_at as span_s,
    coalesce(recorded_budget_s, getvariable('budget_s')::double, ingest_budget_s) as budget_s,
    coalesce(list_sum([pause[2] for pause in pauses if pause[1] < requests]), 0) as paused_s,
    traffic.* exclude (run_id),
    outages.* exclude (run_id),
    dumps.* exclude (run_id)
from _store.scope
left join traffic using (run_id)
left join outages using (run_id)
left join dumps using (run_id)
left join intervals using (run_id)
left join pauses using (run_id);
