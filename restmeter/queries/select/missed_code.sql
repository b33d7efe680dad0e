-- Each API's classes, with the lines that none of the runs $run_ids covered. With $file, only
-- the classes of that file.
-- `missed_lines` joins neighbouring lines of code into stretches, as in 12-15, 20.
with code as (
    select distinct api, package, class, file, kind, line, name
    from _store.counted_code
    where kind <> 'METHOD' and list_has_any(run_ids, $run_ids::integer[])
        and ($file::varchar is null or file = $file)
),
reached as (
    select distinct api, package, class, file, kind, line, name, true as is_reached
    from _store.covered_code
    where kind <> 'METHOD' and list_contains($run_ids::integer[], run_id)
        and ($file::varchar is null or file = $file)
),
units as materialized (
    select code.*, is_reached is not null as is_covered
    from code left join reached
        on (code.api, code.package, code.class, code.file, code.kind, code.line, code.name)
        is not distinct from (
            reached.api, reached.package, reached.class, reached.file, reached.kind, reached.line,
            reached.name
        )
),
numbered as (
    select
        *,
        row_number() over (partition by api, file order by line, class)
            - row_number() over (partition by api, file, class, is_covered order by line) as stretch
    from units where _store.is_source_line(kind, name)
),
stretches as (
    select
        api, package, class, file, min(line) as first_line,
        concat_ws('-', min(line), nullif(max(line), min(line))) as text
    from numbered where not is_covered
    group by api, package, class, file, stretch
),
parts as (
    select api, package, class, file, kind, is_covered from units
    union all by name
    from stretches
)
select
    api, package, class, file,
    count(*) filter (kind = 'LINE' and not is_covered) as lines_missed,
    count(*) filter (kind = 'LINE') as lines_total,
    _store.share(lines_total - lines_missed, lines_total) as line_coverage,
    avg(is_covered::int) filter (kind = 'BRANCH') as branch_coverage,
    min(first_line) as first_line,
    string_agg(text, ', ' order by first_line) as missed_lines
from parts
group by api, package, class, file
having lines_total > 0
order by api, lines_missed desc, file, package, class;
