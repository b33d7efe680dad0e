-- The source files of each run that has --code-include or --code-exclude, and whether each counts.
create view _store.filtered_files as
with filtered as (
    select run_id, build_id, code_include_regex, code_exclude_regex
    from _store.scope join _store.samplings using (run_id)
    where _store.is_filtered(code_include_regex, code_exclude_regex)
),
files as (
    select run_id, path
    from filtered
    join (
        select distinct build_id, _store.code_path(file, package, class) as path
        from _store.code semi join filtered using (build_id)
    ) using (build_id)
    union
    select run_id, file from _store.class_rises semi join filtered using (run_id)
),
verdicts as (
    select
        *,
        coalesce(regexp_matches(path, nullif(code_include_regex, '')), true)
            and not coalesce(regexp_matches(path, nullif(code_exclude_regex, '')), false) as counts
    from (
        select distinct path, code_include_regex, code_exclude_regex
        from files join filtered using (run_id)
    )
)
select run_id, path, counts
from files
join filtered using (run_id)
join verdicts using (path, code_include_regex, code_exclude_regex);
