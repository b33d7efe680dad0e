-- Progress by request, as steps: a row holds until the run's next row. There is a row at 1, at each
-- change and at the last request. A later dump that has only its time counts from one further on.
create view request_curves (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    requests,  -- The values hold once this many requests are in.
    {curve.name},  -- So far: {curve.meaning}
) as
select
    api, tool, run, x::bigint as requests,
    {curve.name},
from _store.curves
where axis = 'requests'
order by api, tool, run, x;
