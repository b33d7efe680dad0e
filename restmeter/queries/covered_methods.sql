-- The methods and functions that each run entered. One row per run and method, in no set order.
create view covered_methods (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    file,  -- The source file. NULL if the report does not say.
    line,  -- The method's first line. NULL if the report does not say.
    method,  -- Its name, with its class and signature where the report gives them.
    first_covered_s,  -- Seconds from time zero to the first sample that showed it; 0 if that came earlier. NULL without times.
    first_covered_seq  -- How many requests came before that sample.
) as
select api, tool, run, file, line, name as method, first_covered_s, first_covered_seq
from _store.covered_code
where kind = 'METHOD';
