enable = Let a flow start by itself, as its `on` says, in this folder
disable = Keep a flow from starting by itself
triggers = List the enabled flows with their next and last firings
fire = Start an enabled flow now
daemon = Start enabled flows when they are due, with no DSH running
one_trigger = Show this flow's latest firings
trigger = Fields of `trigger`, such as its body or its path
listen = Take webhooks there. A port by itself is on 127.0.0.1
not_an_address = write a port, or an address and a port such as 127.0.0.1:8080
not_an_object = write a JSON object with fields such as body, headers or path
deed_enable = enable a trigger
deed_disable = disable a trigger
deed_fire = fire a trigger
deed_daemon = start the daemon
listening = Taking webhooks at {$url}
daemon_ready = Firing triggers until this is stopped. Enabled flows: {$count}
heading = {$id} is {$state}, in {$cwd}
state = { $state ->
        [on] enabled
        [paused] paused
       *[off] disabled
    }
files = files that match {$pattern}
next = next at {$time}
skipped = skipped: {$why}
disabled = {$id} no longer starts by itself
columns = ID, STATE, ON, NEXT, LAST
firing_columns = TIME, CAUSE, RUN
none_armed = No flow is enabled. Give one an `on`, and run `turnwise enable ID`.
present_files = Files that were there before it was first enabled start no run until they change.
no_engine = Nothing fires triggers now. Start DSH, or `turnwise daemon`.
nothing_listens = Nothing takes webhooks now. Start `turnwise daemon --listen PORT`, or DSH with TURNWISE_LISTEN=PORT.
outdated = The flow has been changed or deleted since it was enabled, and the trigger keeps its copy. `turnwise enable {$id}` takes a change, and `turnwise disable {$id}` ends the trigger.
