-- For each API with --code-include or --code-exclude: its globs, its files, and how many count.
select
    api,
    list_distinct(flatten(list(distinct code_include || code_exclude))) as globs,
    coalesce(list(distinct path order by path) filter (path is not null), []) as files,
    count(distinct path) filter (counts) as counted
from _store.scope
semi join _store.samplings using (run_id)
left join _store.filtered_files using (run_id)
where _store.is_filtered(code_include_regex, code_exclude_regex)
group by api
order by api;
