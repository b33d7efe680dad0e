-- One row per run: what is needed to read its exchanges.
select run_id, api, decompressed, spec_id, document
from _store.scope left join _store.specs using (spec_id)
order by api, tool, run;
