-- Progress over time, as steps: a row holds until the run's next row. There is a row at 0, at each
-- change, at the budget and at the last request. Under RESTgym's definitions, one per 100 requests.
create view time_curves (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    elapsed_s,  -- Seconds from the run's time zero.
    {curve.name},  -- So far: {curve.meaning}
) as
select
    api, tool, run, x as elapsed_s,
    {curve.name},
from _store.curves
where axis = 'time'
order by api, tool, run, x;
