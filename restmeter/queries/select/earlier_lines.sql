-- What a run with --per-request knows of each line of code in the files $files: the tests and the
-- operations that ran it, and whether it ran outside any request.
with code as (
    select distinct file, line from _store.counted_code
    where list_contains($files::varchar[], file) and _store.is_source_line(kind, name)
),
sets as (
    select
        run_id, set_id,
        list(distinct request_sets.test) as tests,
        list(distinct endpoint) as operations,
        bool_or(seq = 0) as at_start,
        bool_or(seq is null) as in_background
    from _store.request_sets left join _store.traced_requests using (run_id, seq, set_id)
    group by run_id, set_id
),
ran as (
    select
        file, line, list_distinct(flatten(list(tests))) as tests,
        list_distinct(flatten(list(operations))) as operations,
        bool_or(at_start) as at_start, bool_or(in_background) as in_background
    from (from _store.set_lines where list_contains($files::varchar[], file))
    join sets using (run_id, set_id)
    group by file, line
)
select
    file, line, coalesce(tests, []) as tests, coalesce(operations, []) as operations,
    coalesce(at_start, false) as at_start,
    -- A line that only a report knows to be covered ran at some time that no request accounts for.
    coalesce(in_background, false) or (ran.line is null and is_covered is not null) as in_background
from code
left join ran using (file, line)
left join (select distinct file, line, true as is_covered from main.covered_lines) using (file, line);
