-- What pages need to know of each run beside its metrics. Two runs have the same `lines_digest` if
-- they measured the same lines. It is NULL without line detail. A build's id would not do, since the
-- branches that V8 lists depend on what ran.
with listed as (
    select first_run_id, any_value(run_ids) as run_ids, bit_xor(hash(file, line, name)) as digest
    from _store.counted_code where kind = 'LINE'
    group by first_run_id
),
digests as (select unnest(run_ids) as run_id, digest as lines_digest from listed),
unmatched as (
    select
        run_id, sum(requests)::bigint as unmatched_2xx
    from _store.counted
    where operation_id is null and not is_reflection and status between 200 and 299
    group by run_id
),
logged as (
    select run_id from _store.logged_errors
    union select run_id from _store.reasons
    union select run_id from _store.notes where code like '%-server-log'
)
select
    run_id, api, tool, run, source, last_request_at, last_request_at - origin as span_s, lines_digest,
    case when spec_id is not null then coalesce(unmatched_2xx, 0) end as unmatched_2xx,
    run_id in (from logged) as has_server_log,
    case
        when list_contains(markers, 'started') then
            not list_has_any(markers, ['completed', 'errors'])
        else log_format = 'recorded' and ending is null
    end as is_unfinished
from _store.scope left join digests using (run_id) left join unmatched using (run_id)
order by api, tool, run;
