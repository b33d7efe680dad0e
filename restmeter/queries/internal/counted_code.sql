-- The lines, branches and methods of each API, less the files that do not count. The runs that have
-- the same build and filter share their rows, and `run_ids` lists them.
create view _store.counted_code as
with alike as (
    select api, build_id, list(run_id) as run_ids, min(run_id) as first_run_id
    from _store.scope join _store.samplings using (run_id)
    group by api, build_id, coalesce(code_include_regex, ''), coalesce(code_exclude_regex, '')
)
select api, first_run_id, run_ids, code.*
from alike
join _store.code using (build_id)
anti join (from _store.filtered_files where not counts) as dropped
    on dropped.run_id = first_run_id and path = _store.code_path(file, package, class);
