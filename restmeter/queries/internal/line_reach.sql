-- Every line of each API's code, with the tools that covered it.
create view _store.line_reach as
with lines as (
    select distinct api, file, line from _store.counted_code where _store.is_source_line(kind, name)
),
reach as (
    select api, file, line, count(distinct tool) as tools, min(tool) as tool
    from _store.covered_code where _store.is_source_line(kind, name)
    group by api, file, line
)
select api, file, line, coalesce(tools, 0) as tools, tool
from lines left join reach using (api, file, line);
