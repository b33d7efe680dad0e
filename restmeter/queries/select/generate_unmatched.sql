-- The successful requests to $api that fit no operation. No row if there is none.
select sum(responses_2xx)::bigint as requests, min(method || ' ' || path) as example
from main.unmatched_requests
where api = $api and responses_2xx > 0 and method not in ('OPTIONS', 'HEAD')
    and not _store.is_reflection(path)
having count(*) > 0;
