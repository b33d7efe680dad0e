"""What the `[jobs]` tables take, and what a page may choose."""

import subprocess
import sys

import pytest
from builders import rows, write_run
from python_shop import write_suite

from restmeter import RestmeterError
from restmeter.commands.gate import gate
from restmeter.commands.replay import replay
from restmeter.commands.run import run
from restmeter.config.job_tables import ExperimentJobTable, JobGateTable, ReplayJobTable
from restmeter.config.settings import Settings
from restmeter.web.jobs import Job, Jobs

LEAGUE = 'experiment = "experiment.toml"\n'


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("rat = 1", r"\[jobs.shop\]: unknown setting 'rat'. Did you mean rate\?"),
        ("budget = 5", "budget is 5, but must be a duration"),
        ("code = [1]", "an item of code is 1, but must be a path"),
        ('command = "a | b"', "must be one program"),
        ('schedule = "* * * * * *"', "five cron fields"),
        ('schedule = "0 25 * * *"', "five cron fields"),
        ('schedule = "0 0 30 2 *"', "a time that comes"),
        ('schedule = "R * * * *"', "five cron fields"),
        ('gate = { skip = "x" }', r"\[jobs.shop.gate\]: skip has 'x'"),
        ("gate.min.line_coverage = 80", r"\[jobs.shop\]: min line_coverage is '80'"),
        (LEAGUE, "one thing to run"),
        ("[jobs.other]", "one thing to run"),
        ('[jobs.other]\nreplay = "a"', "it has no target"),
        ('[jobs.other]\nreplay = "a"\ntarget = "http://shop.test"', "add allow_remote = true"),
        (f'[jobs."../up"]\n{LEAGUE}', "a folder of its own"),
        (f"[jobs.SHOP]\n{LEAGUE}", "a folder of its own"),
    ],
)
def test_a_slip_is_told_at_the_start(open_jobs, tmp_path, more, message):
    with pytest.raises(RestmeterError, match=f"ours.toml: .*{message}"):
        open_jobs(more)
    assert not (tmp_path / "restmeter-jobs").exists()


@pytest.mark.parametrize(
    ("table", "command"),
    [(ReplayJobTable, replay), (ExperimentJobTable, run), (JobGateTable, gate)],
)
def test_each_key_is_an_option_of_its_command(table, command):
    options = {name.strip("-").replace("-", "_") for each in command.params for name in each.opts}
    assert table.model_fields.keys() - options <= {"replay", "schedule", "gate"}


def test_other_commands_do_not_read_the_tables(write, tmp_path):
    assert rows("metrics", write_run(tmp_path), "--config", write("[jobs.a]\nb = 1", "a.toml"))


def test_without_jobs_nothing_is_made(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jobs = Jobs(Settings({}))
    with jobs.keeping_schedule():
        assert (jobs.jobs, jobs.running(), list(tmp_path.iterdir())) == ({}, [], [])


def test_choices_follow_the_files(open_jobs, api, tmp_path):
    jobs = open_jobs(f"[jobs.shop.gate]\n[jobs.league]\n{LEAGUE}")
    description = f"suite.json against http://127.0.0.1:{api.server_port}"
    assert list(jobs.jobs.values()) == [
        Job("shop", "replay", description, None, True),
        Job("league", "experiment", "experiment.toml", None, False),
    ]
    assert jobs.choices("shop") == {"operation": ["GET /bug", "GET /look", "GET /wait"]}
    write_suite(tmp_path / "suite.json", [["GET /first", "GET /last"]])
    assert jobs.choices("shop") == {"operation": ["GET /last"]}
    with pytest.raises(RestmeterError, match=r"experiment\.toml does not exist"):
        jobs.choices("league")


def test_the_choices_of_a_log_are_its_operations(open_jobs, tmp_path):
    write_run(tmp_path)
    table = 'replay = "results"\ntarget = "http://localhost:9"\n'
    jobs = open_jobs(whole=f"[jobs.all]\n{table}[jobs.faults]\n{table}faults = true")
    assert jobs.choices("all") == {"operation": ["GET /pets", "POST /pets", "GET /pets/{id}"]}
    assert jobs.choices("faults") == {"operation": ["GET /pets/{id}"]}


@pytest.mark.parametrize(
    ("name", "chosen", "message"),
    [
        ("shops", {}, "no job 'shops'. Did you mean shop?"),
        ("../shop", {}, "no job"),
        ("shop", {"operation": ["GET /other"]}, "no operation 'GET /other'"),
        ("shop", {"operation": ["GET /look", "--allow-remote"]}, "no operation '--allow-remote'"),
        ("shop", {"target": ["http://localhost:9"]}, "no choice of 'target'"),
    ],
)
def test_only_what_the_settings_name_is_started(open_jobs, name, chosen, message):
    jobs = open_jobs()
    with pytest.raises(RestmeterError, match=message):
        jobs.start(name, chosen)
    assert jobs.history("shop") == []


def test_without_file_locks_a_start_says_what_to_do(open_jobs, tmp_path):
    open_jobs()
    program = (
        "import sys; sys.modules['fcntl'] = None\n"
        "from restmeter.config.settings import Settings\n"
        "from restmeter.web.jobs import Jobs\n"
        "jobs = Jobs(Settings({'config': 'ours.toml'}))\n"
        "print(jobs.running(), jobs.history('shop'), jobs.stamp()); jobs.start('shop')"
    )
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert result.stdout.startswith(b"[] [] ")
    assert b"RestmeterError: jobs need Linux or macOS" in result.stderr
