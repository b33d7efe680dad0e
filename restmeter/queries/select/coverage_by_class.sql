-- Each run's coverage by class or, unless $by_class, by package. Where several files of a package
-- have a class of one name, each goes by its path.
with sizes as (
    select
        unnest(any_value(run_ids)) as run_id, package, case when $by_class then class end as class,
        case when $by_class then file end as file,
        count(*) filter (kind = 'LINE') as lines_total,
        count(*) filter (kind = 'BRANCH') as branches_total,
        count(*) filter (kind = 'METHOD') as methods_total
    from _store.counted_code
    group by first_run_id, 2, 3, 4
),
reached as (
    select
        run_id, package, case when $by_class then class end as class,
        case when $by_class then file end as file,
        count(*) filter (kind = 'LINE') as lines,
        count(*) filter (kind = 'BRANCH') as branches,
        count(*) filter (kind = 'METHOD') as methods
    from _store.covered_code
    group by all
)
select
    api, tool, run, sizes.package,
    case
        when count(*) over (partition by scope.run_id, sizes.package, sizes.class) = 1
            then sizes.class
        else coalesce(sizes.file, sizes.class)
    end as class,
    coalesce(lines, 0) as lines_covered, lines_total,
    _store.share(lines_covered, lines_total) as line_coverage,
    coalesce(branches, 0) as branches_covered, branches_total,
    _store.share(branches_covered, branches_total) as branch_coverage,
    coalesce(methods, 0) as methods_covered, methods_total,
    _store.share(methods_covered, methods_total) as method_coverage
from _store.scope
join sizes using (run_id)
left join reached
    on reached.run_id = scope.run_id
    and reached.package is not distinct from sizes.package
    and reached.class is not distinct from sizes.class
    and reached.file is not distinct from sizes.file
order by api, tool, run, sizes.package, sizes.class, sizes.file;
