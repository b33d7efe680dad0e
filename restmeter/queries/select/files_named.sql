-- The source files whose path is $file or ends in it, each with its line of code nearest to $line.
select file, arg_min(line, (abs(line - $line), line)) as line
from _store.counted_code
where _store.is_source_line(kind, name) and (file = $file or ends_with(file, '/' || $file))
group by file
order by file <> $file, file;
