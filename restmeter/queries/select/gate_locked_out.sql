-- The APIs that answered most of their requests with 401.
select api, count(*) filter (status = 401) as turned_away, count(*) as requests
from _store.kept_requests
group by api
having 2 * turned_away > requests
order by api;
