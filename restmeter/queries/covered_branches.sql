-- The branches that each run took. One row per run and branch, in no set order.
create view covered_branches (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    file,  -- The source file.
    line,  -- The line that branches.
    branch,  -- From LCOV, its block and branch. XML only counts branches, so there n means the line's n-th to be covered in this run.
    first_covered_s,  -- Seconds from time zero to the first sample that showed it; 0 if that came earlier. NULL without times.
    first_covered_seq  -- How many requests came before that sample.
) as
select api, tool, run, file, line, name as branch, first_covered_s, first_covered_seq
from _store.covered_code
where kind = 'BRANCH';
