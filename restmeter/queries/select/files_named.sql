-- The source files whose path is $file or ends in it, each with its line of code nearest to $line.
select file, arg_min(line, (abs(line - $line), line)) as line
from _store.code
where kind = 'LINE' and (file = $file or ends_with(file, '/' || $file))
    and build_id in (select build_id from _store.samplings semi join _store.scope using (run_id))
group by file
order by file <> $file, file;
