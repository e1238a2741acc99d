## `when`, blocks, `error`, `usage`, `on_failure` and `finally`.

step_is_outside = `{$id}` is outside these steps. A link or `of` can only name a step beside this one; read an outer step as `up.{$id}`
step_is_inside = there is no step `{$id}` here. It is inside `{$owner}`, and only the result of `{$owner}` can be read from outside
ending_id_taken = a step has the id `{$id}` too; give that step another
inline_cannot_choose = a lone step has no others to choose among; write a list of steps here
inline_has_no_ports = a lone step has no ports; to run several steps, write a list of them here
no_error_here = `error` has a value only after an `error` port, and in `on_failure` and `finally`
no_such_key = `{$value}` has no `{$key}`. It has: {$known}
may_be_skipped = `{$id}` has no output when its `when` is false. Give this step a `when` too, or read `{$path} | default(...)`
no_block = The flow has no steps inside `{$path}`.
block_stopped = Its steps were stopped.
ending_failed = `{$ending}` failed: {$why}
ending_failed_too = {$first}
    `{$ending}` failed too: {$why}
block_is_no_flow = These are the steps inside `{$step}`, which need the run around them. Fork run {$run} at `{$step}`, or retry its failed items.
skipped = skipped
stopping = Run {$run} is stopping, and cleans up first. Stop it again to end any `finally` steps too.
