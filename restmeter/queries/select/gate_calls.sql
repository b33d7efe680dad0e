-- Each run's requests by operation, or by method and path where they have none.
with calls as (
    select
        run_id, api, seq,
        operations.method || ' ' || operations.path as operation,
        _store.as_text(requests.method) as method,
        case when operation is null then split_part(_store.as_text(requests.path), '?', 1) end
            as path,
        case when operation is null then route end as route,
        coalesce(_store.api_status(status, outcome), 0) as status,
        outcome,
        responded_at - started_at as seconds
    from _store.kept_requests as requests
    left join _store.operations using (spec_id, operation_id)
    where requests.method is not null and requests.path is not null
)
select
    run_id, api, operation, method, path, route,
    count(*) as requests,
    min(seq) as first_seq,
    list(distinct status) as statuses,  -- 0 stands for no answer.
    bool_or(outcome = 'timeout') as was_left,
    list(seconds order by seq) filter (status between 200 and 299 and seconds >= 0) as seconds,
    arg_max(seq, seconds) filter (status between 200 and 299) as slowest_seq
from calls
group by all
order by run_id, first_seq;
