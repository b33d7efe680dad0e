-- The audit's findings about a run's counts of faults, from its whole log.
create view _store.fault_findings as
with buckets as (
    select run_id, count(distinct fault_bucket) as buckets, sum(tallies.requests)::bigint as bodies
    from _store.tallies join _store.scope using (run_id)
    where fault_bucket is not null
    group by run_id
),
causes as (
    select
        run_id,
        count(distinct fault_cause) as causes,
        bool_and(is_estimate) as is_estimate,
        bool_or(is_traced) and count(frame) = 0 as lacks_frames,
        sum(responses)::bigint as responses,
        sum(responses) filter (is_traced and is_estimate)::bigint as unsure
    from _store.verdicts
    where fault_cause is not null
    group by run_id
),
findings as (
    select run_id, unnest([
        {'code': 'degenerate-buckets', 'message': case
            when buckets >= 0.8 * bodies and buckets >= 2 * causes then format(
                'unique_faults is {:,} for {:,} 5XX responses, about one each, while fault_causes is '
                || '{:,}. Their bodies differ only in times, ids or echoes. Publish fault_causes.',
                buckets, bodies, causes
            )
            when causes >= 2 * buckets then format(
                'unique_faults is {:,}, while fault_causes is {:,}: the bodies look alike. {}',
                buckets, causes,
                case
                    when is_estimate then 'The causes are only estimates. Give the server''s log.'
                    else 'Publish fault_causes.'
                end
            )
        end},
        {'code': 'unused-application-code', 'message': case
            when lacks_frames and len(application_code) > 0 then
                'No frame of the run''s traces lies in application_code, so its causes are told '
                || 'apart by type alone. Correct that setting, or set it to [].'
        end},
        {'code': 'unsure-joins', 'message': case
            when unsure / responses > coalesce(getvariable('check_max_unsure_share')::double, 0.1)
            then format(
                'For {:,} of {:,} 5XX responses it is unsure which logged error is theirs, so their '
                || 'causes are estimates. Have the server log a request id, or the method and path.',
                unsure, responses
            )
        end}
    ], recursive := true)
    from causes left join buckets using (run_id) join _store.scope using (run_id)
)
select * from findings where message is not null;
