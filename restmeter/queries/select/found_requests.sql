-- The first $most requests that fit. A parameter that is NULL lets all through. {stretch} stands for
-- a condition on run_id and seq, in constants, by which DuckDB skips the rest of the study.
with found as (
    select
        api, tool, run, seq, elapsed_s, responded_at - started_at as latency_s,
        _store.as_text(requests.method) as method, _store.as_text(requests.path) as path,
        _store.counted_status(status, outcome) as status, outcome,
        routes.method || ' ' || routes.path as operation, fault_cause, fault_signature,
        _store.by_definitions(fault_bucket, restgym_bucket) as fault_bucket
    from (from _store.kept_requests where {stretch}) as requests
    left join (from _store.request_causes where {stretch}) using (run_id, seq)
    left join _store.routes on routes.routes_id = requests.routes_id
        and routes.operation_id = _store.by_definitions(requests.operation_id, restgym_operation_id)
    where ($seqs::bigint[] is null or seq in (select unnest($seqs::bigint[])))
        and ($endpoint::varchar is null or requests.operation_id is null
            and _store.endpoint(requests.method, requests.path) = $endpoint)
        and ($words::varchar[] is null or list_bool_and([contains(lower(concat_ws(
            chr(10),
            concat(_store.as_text(requests.method), ' ', _store.as_text(requests.path)),
            _store.as_lines(request_headers), _store.as_lines(response_headers),
            coalesce(request_decoded, _store.as_text(request_body)),
            coalesce(response_decoded, _store.as_text(response_body)), test_name
        )), lower(word)) for word in $words]))
)
from found
where ($operation::varchar is null or coalesce(operation, 'none') = $operation)
    and ($status::varchar is null or coalesce(status::varchar, 'none') like $status)
    and ($bucket::integer is null or fault_bucket = $bucket)
    and ($signature::varchar is null or fault_signature = $signature)
    and ($cause::varchar is null or fault_cause = $cause)
order by api, tool, run, seq
limit $most;
