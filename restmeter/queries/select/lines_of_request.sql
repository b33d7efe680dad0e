-- The lines that one request ran, by file.
select
    api, tool, run, file, count(*) as lines, min(line) as first_line,
    string_agg(line::varchar, ', ' order by line) as line_numbers
from main.request_lines
where api = $api and tool = $tool and run = $run and seq = $seq
group by all
order by file;
