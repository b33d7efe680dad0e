-- The APIs for which the setting application_code fits no frame of any run.
select api, any_value(message) as message
from _store.fault_findings join _store.scope using (run_id)
where code = 'unused-application-code'
    and api not in (select api from _store.verdicts where frame is not null)
group by api
order by api;
