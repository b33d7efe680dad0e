-- One row per run: how far a server log tells of its 5XX responses.
with failures as (
    select
        run_id,
        count(*) as failures,
        count(*) filter (status = 500) as crashes,
        count(*) filter (joined_by is null) as unexplained
    from _store.kept_failures
    join _store.requests using (run_id, seq)
    left join _store.reasons using (run_id, seq)
    group by run_id
),
noted as (select run_id, list(code) as codes from _store.notes group by run_id)
select
    api, tool, run, source,
    coalesce(failures, 0) as failures,
    coalesce(crashes, 0) as crashes,
    case
        when list_contains(codes, 'damaged-server-log') and (
            unexplained > 0 or run_id not in (select run_id from _store.logged_errors)
        ) then 'damaged'
        when run_id in (select run_id from _store.logged_errors)
            or run_id in (select run_id from _store.reasons) then 'read'
        when list_contains(codes, 'foreign-server-log') then 'foreign'
        when list_contains(codes, 'empty-server-log') then 'empty'
        else 'unseen'  -- which is also a log without traces beside a run without 5XX
    end as log
from _store.scope
left join failures using (run_id)
left join noted using (run_id)
order by api, tool, run;
