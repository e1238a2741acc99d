name = {$word}
items_failed_in_all = {" "}{$count} {$count ->
    [one] item
   *[other] items
  } failed.
runs_done = {$done} of {$total} runs are done.{$failed}
queued_behind = Waiting in the queue behind run {$holder}.
ended = Run {$id}: {$outcome} after {$effort}
see_more = See more with `turnwise show {$id}`; go on with `turnwise {$next} {$id}`.
see_which = See which with `turnwise show {$id}`.
items_failed = {$count} {$count ->
    [one] item
   *[other] items
  } failed
time_and_spent = {$time}, {$spent}
not_shown = (not shown: {$fault})
lanes = {$done} of {$total} done, {$failed} failed
earlier_try = try {$number} failed: {$why}
try_number = try {$number}
sub_run = run {$run}
gave_up = gave up
stand_in = stand-in
superseded = superseded
no_value_for = no value for {$names}
costing = {" "}costing {$cost}
tokens = {$tokens} tokens{$cost}
under_way = Run {$id}, {$finished} of {$steps} steps, {$effort}
more_steps = and {$count} more
batch = {$ended} of {$total} runs, {$time}
