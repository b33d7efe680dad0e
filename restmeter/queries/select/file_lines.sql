-- Each line of code of a file, with how many of the runs $run_ids covered it, and the most of its
-- branches that one of them took.
with listed as (
    select
        first_run_id, line, bool_or(_store.is_source_line(kind, name)) as is_line,
        count(*) filter (kind = 'BRANCH') as branches
    from _store.counted_code
    where file = $file and list_has_any(run_ids, $run_ids::integer[])
    group by all
),
reached as (
    select
        run_id, line, bool_or(_store.is_source_line(kind, name)) as is_covered,
        count(*) filter (kind = 'BRANCH') as taken
    from _store.covered_code
    where file = $file and list_contains($run_ids::integer[], run_id)
    group by all
)
select line, coalesce(runs, 0) as runs, branches, coalesce(taken, 0) as taken
from (select line, max(branches) as branches from listed where is_line group by line)
left join (select line, count(*) filter (is_covered) as runs, max(taken) as taken from reached group by line)
    using (line)
order by line;
