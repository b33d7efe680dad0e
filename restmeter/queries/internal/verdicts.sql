-- The cause of each group of 5XX responses. A group without a trace takes the cause of the surely
-- traced responses, in any selected run of its API, that share its best clue. Among several such causes it
-- takes one that its own run has, so that an estimate adds no cause, and else the commonest.
create view _store.verdicts as
with labels as (
    select cause_labels.*, api from _store.cause_labels join _store.scope using (run_id)
),
offers as (
    select
        api, clue, fault_cause,
        min((description, exception, frame, site)::struct(
            description varchar, exception varchar, frame varchar, site varchar
        )) as cause,
        sum(responses) as responses
    from (select *, unnest(clues) as clue from labels where evidence in ('server-log', 'response-trace'))
    group by api, clue, fault_cause
),
own as (select distinct run_id, fault_cause, true as is_own from labels where is_traced),
adopted as (
    select run_id, label_id, offers.fault_cause, cause
    from (
        select run_id, label_id, api, unnest(clues) as clue, generate_subscripts(clues, 1) as place
        from labels where not is_traced
    )
    join offers using (api, clue)
    left join own using (run_id, fault_cause)
    qualify row_number() over (
        partition by run_id, label_id
        order by place, is_own nulls last, offers.responses desc, offers.fault_cause nulls last
    ) = 1
)
select
    labels.* exclude (clues) replace (
        case when cause is null then labels.fault_cause else adopted.fault_cause end as fault_cause,
        case when cause is null then description else cause.description end as description,
        case when cause is null then exception else cause.exception end as exception,
        case when cause is null then frame else cause.frame end as frame,
        case when cause is null then site else cause.site end as site
    ),
    evidence in ('response-message', 'status') as is_estimate
from labels left join adopted using (run_id, label_id);
