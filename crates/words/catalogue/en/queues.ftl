not_a_name = `{$name}` is not the name of a queue, which has 1 to {$most} bytes of letters, digits, `-`, `_` and `.`
not_allowed = `{$flow}` may not use the queue `{$queue}`. A worker runs its commands outside the sandbox, so for a flow that is sandboxed, or that an agent may have written, a person must allow that first: on the page, or with `turnwise allow-queues`.
secrets_of_worker = it reads a worker's secrets, which this machine cannot compare or look for in its result
no_temporal = no Temporal is configured; set TURNWISE_TEMPORAL
