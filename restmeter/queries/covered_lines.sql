-- The source lines that each run reached. One row per run and line, in no set order. A run whose
-- reports have only totals has no rows.
create view covered_lines (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    file,  -- The source file, such as com/shop/Cart.java.
    line,  -- The line's number, from 1.
    first_covered_s,  -- Seconds from time zero to the first sample that showed it; 0 if that came earlier. NULL without times.
    first_covered_seq  -- How many requests came before that sample.
) as
select api, tool, run, file, line, first_covered_s, first_covered_seq
from _store.covered_code
where _store.is_source_line(kind, name);
