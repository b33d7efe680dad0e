-- Each run's id and source, and whether its recorder or runner has yet to say that it ended.
select
    run_id, api, tool, run, source, keep, last_request_at, last_request_at - origin as span_s,
    case
        when list_contains(markers, 'started') then
            not list_has_any(markers, ['completed', 'errors'])
        else log_format = 'recorded' and ending is null
    end as is_unfinished
from _store.scope
order by api, tool, run;
