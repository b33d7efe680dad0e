-- For each file, the lines that only one of the two runs $run_ids covered.
with alone as (
    select file, line, min(run_id) as run_id
    from _store.covered_code
    where _store.is_source_line(kind, name) and list_contains($run_ids::integer[], run_id)
    group by file, line
    having count(distinct run_id) = 1
)
select
    api, tool, run, file, count(*) as lines, min(line) as first_line,
    string_agg(line::varchar, ', ' order by line) as line_numbers
from alone join _store.scope using (run_id)
group by all
order by lines desc, file, tool, run;
