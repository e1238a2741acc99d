not_a_name = `{$name}` is not the name of a queue, which has 1 to {$most} bytes of letters, digits, `-`, `_` and `.`
not_allowed = `{$flow}` may not use the queue `{$queue}`. A worker runs its commands outside the sandbox, so for a flow that is sandboxed, or that an agent may have written, a person must allow that first: on the page, or with `turnwise allow-queues`.
secrets_of_worker = it reads a worker's secrets, which this machine cannot compare or look for in its result
unavailable = the step `{$step}` of `{$flow}` runs on the queue `{$queue}`, and cannot be sent there: {$why}. To run it on this machine, give `--local`, or choose Run here on the page.
waits = waiting for a worker on `{$queue}`
no_worker = no worker is listening on `{$queue}`
on_worker = on worker {$worker}
finished_unmerged = its command had finished on worker {$worker}, but its result and changes were not taken
cut_off_unmerged = cut off on worker {$worker}, and its changes were not taken
out_of_reach = the job on `{$queue}` is out of reach, and may be at work: {$fault}
label = Jobs
open_jobs = {$count} on workers or waiting for one
left_working = {$count ->
    [one] 1 job
   *[other] {$count} jobs
  } may still be at work on workers. `turnwise resume {$id}` takes the results, and `turnwise stop {$id}` cancels them.
not_cancelled = The jobs of {$id} could not be cancelled, and may still be at work: {$jobs}
help_local = Run every command on this machine, whatever queue it names
help_allow = Let a flow use its queues of workers in a sandbox, or when an agent wrote or runs it
help_queues = The queues that a `runs_on` with a placeholder may come to
deed_allow = allow queues
deed_compute = run a flow here whose queue comes from `{$written}`
names_none = `{$flow}` names no queue
name_them = `{$flow}` takes a queue's name from `{$written}`; after the flow, name each queue that this may be
may_use = {$flow} may use {$queues}
