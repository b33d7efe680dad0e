-- In each run with --per-request, the first request that ran line $line of $file, and how many did.
-- With $run_id, only that run is looked at.
with reaching as (
    select *, count(*) over (partition by run_id) as requests
    from _store.traced_requests
    semi join (from _store.set_lines where file = $file and line = $line) using (run_id, set_id)
    where $run_id::integer is null or run_id = $run_id
    qualify seq = min(seq) over (partition by run_id)
),
firsts as (
    select run_id, first_covered_s from _store.covered_code
    where kind = 'LINE' and file = $file and line = $line
)
select
    reaching.api, reaching.tool, reaching.run, seq, elapsed_s, reaching.method, reaching.path,
    reaching.status, first_covered_s, reaching.requests,
    {
        'method': logged.method, 'path': logged.path, 'request_headers': request_headers,
        'request_body': request_body, 'decompressed': decompressed, 'spec_id': spec_id,
        'is_cut': coalesce(request_size > coalesce(octet_length(request_body), 0), false)
    } as sent
from reaching
join _store.requests as logged using (run_id, seq)
join _store.runs using (run_id)
left join firsts using (run_id);
