-- The source lines that each request ran, in the runs that were recorded with --per-request. One
-- row per request and line, in no set order. Together a run's rows are its covered_lines.
create view request_lines (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    seq,  -- The request; joins to interactions.seq. 0 for what ran before the first request, and NULL for what ran between requests.
    file,  -- The source file, such as com/shop/Cart.java.
    line  -- The line's number, from 1.
) as
with turns as (
    select run_id, seq, set_id from _store.request_sets semi join _store.kept_requests using (run_id, seq)
    union all
    -- The work between requests has no one time, so a cut leaves it out.
    select run_id, seq, set_id from _store.request_sets
    where seq = 0 or (seq is null and not _store.is_cut())
)
select api, tool, run, seq, file, line
from turns join _store.set_lines using (run_id, set_id) join _store.scope using (run_id);
