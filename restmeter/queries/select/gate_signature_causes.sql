-- Which causes the responses of each signature have, and whether a server log gave that cause.
select
    api, fault_signature, fault_cause,
    bool_or(is_traced and evidence <> 'response-trace') as is_from_log
from _store.counted_causes
group by all
order by all;
