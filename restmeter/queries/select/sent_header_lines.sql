-- The header lines that each API's requests sent, a few thousand of each name at most.
select api, lower(split_part(line, ':', 1)) as name, list(line order by line)[:2000] as lines
from (
    select distinct api, unnest(string_split(_store.as_lines(request_headers), e'\r\n')) as line
    from (select distinct api, request_headers from _store.requests join _store.scope using (run_id))
)
group by api, name;
