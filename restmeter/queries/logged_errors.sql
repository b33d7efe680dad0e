-- What the servers logged. One row for each stack trace from the time of a run, less those that a
-- rule ignores. Under a cut, an error that neither a request nor a time places is left out.
create view logged_errors (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    seq,  -- The request that it was logged for. NULL if that is not known.
    status,  -- That request's status. NULL if the API did not answer it.
    is_fault,  -- Whether that request got a 5XX. Other errors are not counted as faults.
    joined_by,  -- How the request was found: id, request (its method and path), time or order. Or unsure, with the likeliest seq if there is one.
    elapsed_s,  -- Seconds from the run's time zero to the error. NULL if the log has no times.
    fault_cause,  -- The id that this error has as a cause.
    description,  -- The root exception and where the application met it.
    message,  -- The root exception's message.
    trace,  -- Every exception of the chain with its frames, without messages.
    log,  -- The name of the log's file.
    line  -- The line on which the trace starts.
) as
select
    api,
    tool,
    run,
    seq,
    answer as status,
    is_fault,
    joined_by,
    elapsed_s,
    fault_cause,
    description,
    nullif(messages[-1], '') as message,
    text as trace,
    file as log,
    line
from _store.kept_errors
join _store.traces using (trace_id)
where fault_cause is not null
order by api, tool, run, file, line;
