-- The variables that choose the runs, the cut and the definitions, as the views read them.
select
    lower(getvariable('definitions')::varchar) as definitions,
    getvariable('budget_s')::double as budget_s,
    _store.until_s() as until_s,
    _store.max_requests() as max_requests,
    getvariable('apis')::varchar[] as apis,
    getvariable('tools')::varchar[] as tools;
