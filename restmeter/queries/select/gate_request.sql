-- The request $seq of the run $run_id, with what its curl line needs.
select
    spec_id, decompressed, method, path, request_headers, request_body,
    coalesce(octet_length(request_body) < request_size, false) as is_cut
from _store.requests join _store.runs using (run_id)
where run_id = $run_id and seq = $seq;
