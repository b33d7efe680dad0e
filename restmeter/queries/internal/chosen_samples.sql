-- The coverage samples that count. CSV and XML count lines differently, so a run uses one kind:
-- the commoner, or CSV under RESTgym's definitions. Only the default definitions make up for
-- counters that were reset, by the running maximum.
create view _store.chosen_samples as
with kinds as (
    select run_id, kind from _store.samples
    group by run_id, kind
    qualify row_number() over (
        partition by run_id
        order by _store.is_restgym() and kind = 'csv' desc, count(*) desc, kind = 'csv', kind
    ) = 1
),
counts as (
    select
        run_id, file, taken_at, requests_before, branches_total, lines_total, methods_total,
        row_number() over so_far as position,
        _store.by_definitions(max(branches_covered) over so_far, branches_covered) as branches,
        _store.by_definitions(max(lines_covered) over so_far, lines_covered) as lines,
        _store.by_definitions(max(methods_covered) over so_far, methods_covered) as methods
    from _store.samples join kinds using (run_id, kind)
    window so_far as (partition by run_id order by taken_at, file)
)
select
    counts.*,
    taken_at - origin as elapsed_s,
    _store.share(least(branches, branches_total), branches_total) as branch_coverage,
    _store.share(least(lines, lines_total), lines_total) as line_coverage,
    _store.share(least(methods, methods_total), methods_total) as method_coverage,
    (_store.until_s() is null or taken_at - origin <= _store.until_s())
        and (budget_requests is null or requests_before < budget_requests) as is_kept
from counts join _store.scope using (run_id);
