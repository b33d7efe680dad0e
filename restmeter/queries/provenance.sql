-- What the runs of `restmeter run` were made with. One row per run and fact, and none for a fact
-- that is unknown. docs/studies.md lists the facts.
create view provenance (
    api,  -- The API tested.
    tool,  -- The tool that sent the requests.
    run,  -- The run's name.
    subject,  -- What the fact is about: run, api, tool or machine.
    fact,  -- Its name, such as seed, command, version, cpus or `file pets.jar`.
    value  -- Always text. A command is quoted as for a shell, and a file is given by its hash.
) as
select api, tool, run, subject, fact, value
from _store.provenance join _store.scope using (run_id)
order by all;
