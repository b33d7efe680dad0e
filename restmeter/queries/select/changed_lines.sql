-- For each run, the changed lines of code, in stretches that it did or did not cover. $files and
-- $lines are the changed lines, pair by pair.
with changed as (select unnest($files::varchar[]) as file, unnest($lines::integer[]) as line),
listed as (
    select distinct
        run_ids, file, line,
        dense_rank() over (partition by first_run_id, file order by line) as position
    from _store.counted_code
    where _store.is_source_line(kind, name) and list_contains(list_distinct($files::varchar[]), file)
),
lines as (
    select run_id, file, line, position, is_covered is not null as covered
    from (select unnest(run_ids) as run_id, * from listed semi join changed using (file, line))
    left join (
        select run_id, file, line, true as is_covered from _store.covered_code
        where _store.is_source_line(kind, name)
    ) using (run_id, file, line)
),
numbered as (
    select *, position - row_number() over (partition by run_id, file, covered order by line) as stretch
    from lines
)
select
    api, tool, run, file, min(line) as first_line, max(line) as last_line, count(*) as lines, covered
from numbered join _store.scope using (run_id)
group by api, tool, run, file, covered, stretch
order by api, tool, run, file, first_line;
