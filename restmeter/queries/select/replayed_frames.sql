-- The frames that were logged for the failed gRPC calls whose JSON is among the $bodies.
select distinct on (fault_signature, path, json)
    fault_signature, path, request_body as json, request_headers, request_frames as request_body,
    request_frames_size > octet_length(request_frames) as is_cut
from _store.kept_requests as requests
where fault_signature is not null and request_frames is not null
    and list_contains($bodies, requests.request_body)
order by is_cut, octet_length(request_headers), tool, run, seq;
