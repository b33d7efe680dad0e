-- What each test of a replay with --per-request reached, as numbered goals: the operations that
-- gave it a 2XX, the causes of its 5XX, and its lines. Lines that always ran together are one goal.
with line_groups as (
    select set_ids, 'lines ' || row_number() over (order by set_ids) as goal
    from (
        select distinct list(set_id order by set_id) as set_ids
        from _store.set_lines group by file, line
    )
),
reached as (
    select test, goal
    from (select distinct test, set_id from _store.traced_requests)
    join (select unnest(set_ids) as set_id, goal from line_groups) using (set_id)
    union
    select test, 'operation ' || operation from _store.traced_requests
    where status between 200 and 299
    union
    select test, 'cause ' || fault_cause from _store.traced_requests
)
select test, list(number) as goals
from (select test, dense_rank() over (order by goal) as number from reached where goal is not null)
where test is not null
group by test;
