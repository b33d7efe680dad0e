-- Progress over time, as steps: a row holds until the run's next row. There is a row at 0, at each
-- change, at the budget and at the last request. Under RESTgym's definitions, one per 100 requests.
create view time_curves (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    elapsed_s,  -- Seconds from the run's time zero.
    operations_covered,  -- Operations covered so far. NULL without a specification.
    unique_faults,  -- Fault buckets so far.
    branch_coverage,  -- 0 to 1. NULL if not measured.
    line_coverage,  -- 0 to 1. NULL if not measured.
    method_coverage  -- 0 to 1. NULL if not measured.
) as
select api, tool, run, x as elapsed_s, * exclude (api, tool, run, run_id, axis, x)
from _store.curves
where axis = 'time'
order by api, tool, run, x;
