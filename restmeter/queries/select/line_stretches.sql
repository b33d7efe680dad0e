-- The lines that exactly $tools tools covered (none, or one). Neighbouring lines of code are
-- joined into stretches.
with numbered as (
    select
        *,
        row_number() over (partition by api, file order by line)
            - row_number() over (partition by api, file, tools, tool order by line) as stretch
    from _store.line_reach
)
select api, tool, file, min(line) as first_line, max(line) as last_line, count(*) as lines
from numbered
where tools = $tools
group by api, tool, file, stretch
order by api, tool, file, first_line;
