-- One row for each run and each line, branch or method that it covered, with the sample that was
-- the first to show it.
create view _store.covered_code as
with firsts as (
    select run_id, taken_at, elapsed_s, requests_before, unnest(new_units) as unit
    from _store.placed_samples where is_kept
)
select
    run_id, api, tool, run, code.*, taken_at,
    case when elapsed_s < 0 then 0 else elapsed_s end as first_covered_s,
    requests_before as first_covered_seq
from firsts
join _store.samplings using (run_id)
join _store.code using (build_id, unit)
join _store.scope using (run_id)
anti join (select run_id as dropped_id, path from _store.filtered_files where not counts)
    on dropped_id = run_id and path = _store.code_path(file, package, class);
