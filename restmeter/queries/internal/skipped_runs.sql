-- The runs that are left out of comparisons, since their own experiment skips their pair. If only
-- such runs are selected, they were asked for, and none is left out.
create view _store.skipped_runs as
select run_id, api, tool, run
from (select *, coalesce(list_contains(skipped_tools, tool), false) as is_skipped from _store.scope)
qualify is_skipped and not bool_and(is_skipped) over ();
