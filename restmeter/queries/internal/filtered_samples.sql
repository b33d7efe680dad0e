-- The samples of the runs that have --code-include or --code-exclude, counted again over the files
-- that are left. As under a reset, each has what it and all samples before it covered.
create view _store.filtered_samples as
with kept as (select run_id, path from _store.filtered_files where counts),
samples as (
    select
        run_id, file, kind, taken_at, requests_before, from_seq, elapsed_s, is_kept, new_units,
        row_number() over (partition by run_id order by taken_at, file) as number
    from _store.placed_samples semi join _store.filtered_files using (run_id)
),
units as (
    select samplings.run_id, unit, kind
    from _store.samplings
    join _store.code using (build_id)
    semi join kept
        on kept.run_id = samplings.run_id and path = _store.code_path(file, package, class)
),
sizes as (
    select
        run_id,
        count(*) filter (kind = 'BRANCH') as branches_total,
        count(*) filter (kind = 'LINE') as lines_total,
        count(*) filter (kind = 'METHOD') as methods_total
    from units group by run_id
),
gains as (
    select
        run_id, number,
        count(*) filter (kind = 'BRANCH') as branches,
        count(*) filter (kind = 'LINE') as lines,
        count(*) filter (kind = 'METHOD') as methods
    from (select run_id, number, unnest(new_units) as unit from samples)
    join units using (run_id, unit)
    group by run_id, number
),
-- JaCoCo's CSV lists no units, but has each file's counts.
risen as (
    select
        run_id, taken_at,
        sum(sum(rise[1])) over so_far as branches_covered,
        sum(sum(rise[2])) over so_far as branches_total,
        sum(sum(rise[3])) over so_far as lines_covered,
        sum(sum(rise[4])) over so_far as lines_total,
        sum(sum(rise[5])) over so_far as methods_covered,
        sum(sum(rise[6])) over so_far as methods_total
    from (select *, file as path from _store.class_rises) semi join kept using (run_id, path)
    group by run_id, taken_at
    window so_far as (partition by run_id order by taken_at)
)
select
    samples.* exclude (new_units, number),
    sum(coalesce(branches, 0)) over so_far::bigint as branches_covered, branches_total,
    sum(coalesce(lines, 0)) over so_far::bigint as lines_covered, lines_total,
    sum(coalesce(methods, 0)) over so_far::bigint as methods_covered, methods_total
from samples join sizes using (run_id) left join gains using (run_id, number)
where new_units is not null
window so_far as (partition by run_id order by number)
union all by name
select
    samples.* exclude (new_units, number),
    columns('^(branches|lines|methods)_')::bigint
from samples asof join risen using (run_id, taken_at)
where kind = 'csv';
