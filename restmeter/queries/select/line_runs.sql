-- Those of the runs $run_ids that covered a line, the quickest first.
select run_id, api, tool, run, file, line, first_covered_s, first_covered_seq as requests_before
from _store.covered_code
where _store.is_source_line(kind, name) and file = $file and line = $line
    and list_contains($run_ids::integer[], run_id)
order by first_covered_s, first_covered_seq, tool, run;
