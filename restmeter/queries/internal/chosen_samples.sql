-- The coverage samples that count. CSV and XML count lines differently, so a run uses one kind:
-- the commoner, or CSV under RESTgym's definitions. Only the default definitions make up for
-- counters that were reset, by the union of the dumps or, failing that, the running maximum.
create view _store.chosen_samples as
with samples as (
    select * exclude (new_units) from _store.placed_samples
    anti join (
        from _store.scope where _store.is_filtered(code_include_regex, code_exclude_regex)
    ) using (run_id)
    union all by name
    select * from _store.filtered_samples
),
kinds as (
    select run_id, kind from samples
    group by run_id, kind
    qualify row_number() over (
        partition by run_id
        order by _store.is_restgym() and kind = 'csv' desc, count(*) desc, kind = 'csv', kind
    ) = 1
),
counts as (
    select
        run_id, file, taken_at, requests_before, from_seq, elapsed_s, is_kept,
        row_number() over so_far as position,
        _store.by_definitions(
            max(coalesce(union_counts[1], branches_covered)) over so_far, branches_covered
        ) as branches,
        _store.by_definitions(coalesce(union_counts[2], branches_total), branches_total)
            as branches_total,
        _store.by_definitions(
            max(coalesce(union_counts[3], lines_covered)) over so_far, lines_covered
        ) as lines,
        _store.by_definitions(coalesce(union_counts[4], lines_total), lines_total)
            as lines_total,
        _store.by_definitions(
            max(coalesce(union_counts[5], methods_covered)) over so_far, methods_covered
        ) as methods,
        _store.by_definitions(coalesce(union_counts[6], methods_total), methods_total)
            as methods_total
    from samples join kinds using (run_id, kind)
    window so_far as (partition by run_id order by taken_at, file)
)
select
    counts.*,
    _store.share(least(branches, branches_total), branches_total) as branch_coverage,
    _store.share(least(lines, lines_total), lines_total) as line_coverage,
    _store.share(least(methods, methods_total), methods_total) as method_coverage
from counts;
