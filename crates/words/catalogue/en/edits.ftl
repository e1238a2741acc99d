step_at_work = Step `{$step}` is at work, so it cannot be removed or made another kind of step. Pause the run first, or let the step end.
done_before_edit = The run is done, and the edit adds no step at its end.
not_running = The run is not at work. Resume it with the edited flow.
caller_at_work = Run {$run} has ended, and the run that called it is still at work. Pause that one, or let it end.
nothing_to_resume = The run is done, and none of its items failed.
left_behind = The run that called {$run} has no more use for it. Resume or fork that one.
other_answer = This checkpoint has had another answer.
never_reached = Run {$run} cannot be forked at `{$step}`. A fork starts at a step that the run has reached, and not inside an `each`, a block, `on_failure` or `finally`.
no_such_visit = Visit {$visit} is not one from which step `{$step}` can be forked. A fork takes the step with all its items; give one of these numbers: {$visits}.
input_taken = The run has had another value for the input `{$name}`, which its finished steps may have used. Start a new run to change it.
input_lacking = {$why}. The run keeps the inputs that it has: give a new one with the edit (`--input NAME=VALUE` in the terminal), or declare it with a `default`
under_way = Already under way, and finishing as it began: {$steps}
not_yours = run {$run} is not a run of this pipeline that you started
needs_person = run {$run} was paused or stopped, so only a person can resume it
wider_policy = run {$run} has rights that you no longer have; start a new run
node_at_work = the node `{$node}` is at work; pause or stop the flow first
revision = revision {$revision}
block_has_no_flow = These steps are part of step `{$step}` in run {$run}. Give the edited flow to that run.
