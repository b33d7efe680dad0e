-- What a gate compares. One row per run and metric, with NULL counts where it was not measured.
with last_samples as (
    select * from main.coverage_samples
    qualify row_number() over (partition by api, tool, run order by taken_at desc, file desc) = 1
),
counts as (
    select api, tool, run, unnest([
        {'metric': 'operation_coverage', 'covered': operations_covered, 'total': operations_total},
        {'metric': 'operations_covered', 'covered': operations_covered, 'total': 1},
        {'metric': 'branch_coverage', 'covered': branches_covered, 'total': branches_total},
        {'metric': 'line_coverage', 'covered': lines_covered, 'total': lines_total},
        {'metric': 'method_coverage', 'covered': methods_covered, 'total': methods_total}
    ], recursive := true)
    from main.run_metrics left join last_samples using (api, tool, run)
)
select
    api, tool, run, metric,
    case when covered > total and metric <> 'operations_covered' then total else covered end::bigint
        as covered,
    total::bigint as total
from counts
order by all;
