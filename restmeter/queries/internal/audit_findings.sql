-- What each check of the audit finds, before it has a severity. docs/audit.md gives the reasons.
create view _store.audit_findings as
with facts as materialized (
    select
        *,
        concat_ws('/', api, tool, run) as name,
        coalesce(getvariable('check_min_requests_per_minute')::double, 100) as min_rate,
        coalesce(getvariable('check_min_span_share')::double, 0.8) as min_span,
        coalesce(getvariable('check_min_sample_share')::double, 1) as min_samples,
        coalesce(getvariable('check_max_unmatched_share')::double, 0.6) as max_unmatched,
        coalesce(getvariable('check_max_unanswered_share')::double, 0.1) as max_unanswered,
        coalesce(getvariable('check_max_unauthorized_share')::double, 0.5) as max_unauthorized,
        coalesce(getvariable('check_max_clock_offset')::double, 600) as max_offset_s,
        coalesce(getvariable('check_grace')::double, 10) as grace_s,
        -- Once the budget is over, the API may be stopped.
        least(down_until, origin + recorded_budget_s) - down_from as down_s,
        floor(min_samples * case
            when is_final then null
            -- Our sampler skips a dump that is late, and stops with the recording.
            when interval_s is not null then (0.9 * (span_s - paused_s) - grace_s) / interval_s
            when log_format = 'restgym' then recorded_budget_s / 5
        end)::bigint as dumps_due
    from _store.audit_facts
),
alone as (
    select run_id, unnest([
        {'code': 'incomplete', 'message': case
            when list_contains(markers, 'started') and not list_contains(markers, 'completed') then
                'The run was started and never completed, or is still under way.'
                || case when 'errors' in markers then ' See ' || source || '/errors.txt.' else '' end
        end},
        {'code': 'empty-log', 'message': case
            when log_format = 'none' then source || ' has no log: the proxy never wrote one.'
            when requests = 0 and not is_partial then
                'The log holds no request. Was the tool sent to the proxy?'
        end},
        {'code': 'damaged-log', 'message': case ending
            when 'disk-full' then 'The disk filled up, and the recording ended early.'
            when 'write-failed' then 'The log could not be written, and the recording ended early.'
        end},
        {'code': 'api-down', 'message': case
            when answered is null and failed > 0 then 'The API never answered. Was it running?'
            when most_lost >= 3 and down_s >= 0 and (
                down_s > least(grace_s, greatest(span_s / 5, grace_s / 10))
                or least_lost * 2 > requests
            ) then format(
                'The API stopped answering after {:.1f} s, though requests went on until {:.1f} s.',
                last_answer_at - origin, down_until - origin
            )
        end},
        {'code': 'few-samples', 'message': case when dumps < dumps_due then format(
            'Coverage samples: {:,}, where a dump every {:g} s calls for at least {:,}.',
            dumps, coalesce(interval_s, 5), dumps_due
        ) end},
        {'code': 'coverage-time', 'message': case
            when is_final then null
            when last_dump_at < first_request_at - grace_s
                or dumps > 1 and (
                    first_dump_at > last_request_at + grace_s
                    or first_dump_at - first_request_at > max_offset_s
                        and last_dump_at - last_request_at > max_offset_s
                    or first_request_at - first_dump_at > max_offset_s
                        and last_request_at - last_dump_at > max_offset_s
                )
            then format(
                'The coverage dumps start {:.1f} minutes {} the traffic. They are from another '
                || 'run or time zone: the times in their names must be UTC.',
                abs(first_dump_at - first_request_at) / 60,
                case when first_dump_at > first_request_at then 'after' else 'before' end
            )
        end},
        {'code': 'zero-coverage', 'message': case
            when most_covered = 0 and succeeded > 0
                and coalesce(last_dump_at > first_success_at, true)
            then 'Coverage is zero under 2XX traffic: the measured sources or class files do not '
                || 'match the running ones. Measure the very jar or folder that the API runs.'
        end},
        {'code': 'few-requests', 'message': case
            when requests > 0 and requests * 60 < min_rate * budget_s then format(
                'The tool sent {:.1f} requests a minute, under the bound of {:g}.',
                requests * 60 / budget_s, min_rate
            )
        end},
        {'code': 'short-run', 'message': case when span_s < min_span * budget_s then format(
            'The traffic spans {:.1f} s of a budget of {:g} s, which is under {:g}%. '
            || 'The tool stopped early or started late.',
            span_s, budget_s, min_span * 100
        ) end},
        {'code': 'unmatched', 'message': case
            when spec_id is not null and unmatched / matchable > max_unmatched then format(
                '{:,} of {:,} requests match no operation. '
                || 'See: restmeter operations SOURCE --unmatched',
                unmatched, matchable
            )
        end},
        {'code': 'unanswered', 'message': case when failed / requests > max_unanswered then
            format('{:,} of {:,} requests got no answer from the API.', failed, requests)
        end},
        {'code': 'unauthorized', 'message': case when unauthorized / requests > max_unauthorized then
            format('{:,} of {:,} requests got a 401. Did the tool log in?', unauthorized, requests)
        end},
        {'code': 'no-coverage', 'message': case
            when dumps is null and requests > 0 and list_contains(markers, 'completed')
                and count(dumps) over (partition by api) > 0
            then 'The run has no code coverage, though other runs of this API have.'
        end},
        {'code': 'duplicate-log', 'message': case
            when span_s is not null and name <> min(name) over same_log then
                'This is the same log as ' || min(name) over same_log || ', so it counts twice.'
        end}
    ], recursive := true)
    from facts
    window same_log as (partition by requests, first_request_at, last_request_at, status_sum)
),
-- What the runs of one API should have in common.
traits as (
    select *, count(*) over (partition by api, code, trait) as alike
    from (
        select run_id, api, name, unnest([
            {'code': 'mixed-budgets', 'trait': format('a budget of {:g} s', budget_s)},
            {'code': 'mixed-specifications', 'trait': 'specification ' || left(spec_id, 8)},
            {'code': 'mixed-classes', 'trait': case
                when revises_branches or branches_total is null
                    then format('code with {:,} lines', lines_total)
                else format('code with {:,} methods and {:,} branches', methods_total, branches_total)
            end}
        ], recursive := true)
        from facts where api <> 'unknown'
    )
    where trait is not null
)
select run_id, code, message from alone where message is not null
union all
select run_id, code, format(
    'This run has {}, but {} has {}.', trait, first(name) over commonest, first(trait) over commonest
)
from traits
window commonest as (partition by api, code order by alike desc, name)
qualify trait <> first(trait) over commonest
union all
select run_id, code, message from _store.fault_findings
union all
select run_id, code, concat(min(message), format(' ({:,} like this.)', nullif(count(*), 1)))
from _store.notes join facts using (run_id)
where not (code = 'undated-coverage' and is_final is true)
group by run_id, code;
