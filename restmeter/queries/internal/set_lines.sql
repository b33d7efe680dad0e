-- The lines of each distinct set of a run with --per-request, less the files that do not count.
create view _store.set_lines as
with parts as (
    select run_id, part_id, file, unnest(lines) as line
    from _store.line_parts
    anti join (select run_id, path as file from _store.filtered_files where not counts)
        using (run_id, file)
)
select distinct run_id, set_id, file, line
from (
    select run_id, set_id, unnest(part_ids) as part_id
    from _store.line_sets semi join _store.scope using (run_id)
)
join parts using (run_id, part_id);
