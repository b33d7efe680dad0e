-- Every line of each API's code, with the tools that covered it.
create view _store.line_reach as
with builds as (
    select distinct api, build_id from _store.samplings join _store.scope using (run_id)
),
lines as (
    select distinct api, file, line from builds join _store.code using (build_id)
    where kind = 'LINE'
),
reach as (
    select api, file, line, count(distinct tool) as tools, min(tool) as tool
    from _store.covered_code where kind = 'LINE'
    group by api, file, line
)
select api, file, line, coalesce(tools, 0) as tools, tool
from lines left join reach using (api, file, line);
