-- How many of a tool's runs covered each operation. $left_out lists runs as [api, tool, run], which
-- count only for `ever`, like those of a skipped pair.
with counted as (
    select
        operations.*,
        not list_contains($left_out::varchar[][], [api, tool, run]) and skipped.run_id is null as kept
    from main.operations left join _store.skipped_runs as skipped using (api, tool, run)
)
select
    api,
    operation,
    tool,
    count(*) filter (kept) as runs,
    count(*) filter (kept and covered) as covering,
    bool_or(covered) as ever,
    bool_or(inferred) as inferred
from counted
group by api, operation, tool
order by api, split_part(operation, ' ', 2), operation, tool;
