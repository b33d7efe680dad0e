-- The requests that may have been the first to reach line $line of $file, in each sampled run:
-- those under way between the last sample without the line and the first with it. With $run_id,
-- only that run is looked at.
with windows as (
    select
        covered.run_id, covered.taken_at, first_covered_s, first_covered_seq,
        max(earlier.taken_at) as earlier_at,
        coalesce(max(earlier.requests_before), 0) as earlier_seq
    from _store.covered_code as covered
    left join (from _store.samples where new_units is not null) as earlier
        on earlier.run_id = covered.run_id and earlier.taken_at < covered.taken_at
    where _store.is_source_line(covered.kind, name) and covered.file = $file and covered.line = $line
        and ($run_id::integer is null or covered.run_id = $run_id)
        and covered.run_id not in (select run_id from _store.request_sets)
    group by all
)
select
    api, tool, run, seq, elapsed_s,
    _store.as_text(method) as method,
    _store.as_text(path) as path,
    _store.counted_status(status, outcome) as status,
    first_covered_s
from _store.kept_requests join windows using (run_id)
where ($run_id::integer is null or run_id = $run_id)
    and (seq > earlier_seq or responded_at > earlier_at)
    and (seq <= first_covered_seq or started_at < taken_at)
order by api, tool, run, seq;
