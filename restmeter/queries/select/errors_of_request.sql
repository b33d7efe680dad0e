-- What the server logged for one request.
select message, trace, log, line, joined_by
from main.logged_errors
where api = $api and tool = $tool and run = $run and seq = $seq;
